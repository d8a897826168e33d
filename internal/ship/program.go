package ship

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"runtime/debug"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

const module = "github.com/kubereduce/kubereduce"

// DescribeProgram is Describe for a user's task binary.
func DescribeProgram(ctx context.Context, s store.Store, source Source) (File, error) {
	files, err := Describe(ctx, s, []Source{source})
	if err != nil {
		return File{}, err
	}
	if files[0].Name != source.Name {
		return File{}, failure.Usage.Errorf("-task %s is a folder; build the job first, with: go build", source.Location)
	}
	return files[0], nil
}

// CheckProgram refuses the file at path, which the user knows as name, unless it
// is a kubereduce job built for the given platform. An empty arch matches any.
func CheckProgram(path, name, os, arch string) error {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		// The file may be source code, which the build must not replace.
		return failure.Usage.Errorf("-task %s is not a Go program's binary (%w); give -task ./job, after: %s", name, err, BuildLine("job", os, arch))
	}
	if info.Main.Path != module && !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == module }) {
		return failure.Usage.Errorf("-task %s is not a kubereduce job: its main function must call mr.Main", name)
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	if arch == "" {
		arch = built["GOARCH"]
	}
	if built["GOOS"] != os || built["GOARCH"] != arch {
		return failure.Usage.Errorf("-task %s is built for %s/%s, but tasks run on %s/%s; build it with: %s",
			name, built["GOOS"], built["GOARCH"], os, arch, BuildLine(name, os, arch))
	}
	return nil
}

// BuildLine returns the command that builds a job for a platform.
func BuildLine(name, os, arch string) string {
	return "CGO_ENABLED=0 GOOS=" + os + " GOARCH=" + cmp.Or(arch, "amd64") + " go build -o " + shellescape.Quote(name) + " ."
}
