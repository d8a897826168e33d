package conf_test

import (
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/conf"
)

func TestSecretNames(t *testing.T) {
	for name := range strings.FieldsSeq("fs.s3a.secret.key fs.s3a.access.key db.password DB_PASS API_TOKEN session.token.value stream.addenvironment.apiKey gcp.credentials") {
		if !conf.IsSecret(name) {
			t.Errorf("%s is not masked", name)
		}
	}
	for _, name := range []string{conf.KeyFieldSeparator, conf.Comparator, "stream.num.map.output.key.fields", "tokenizer", "max.tokens", "passes"} {
		if conf.IsSecret(name) {
			t.Errorf("%s is masked", name)
		}
	}
}

func TestExpanded(t *testing.T) {
	got, err := conf.Conf{"a": "${b}/${unknown}", "b": "${mapred.job.name}!", conf.JobName: "x", conf.Mapper: "sh -c 'echo ${b}'"}.Expanded()
	if got["a"] != "x!/${unknown}" || got[conf.Mapper] != "sh -c 'echo ${b}'" || err != nil {
		t.Errorf("got %v and %v", got, err)
	}
	for want, options := range map[string]conf.Conf{
		"never end":             {"a": "${b}${b}", "b": "${c}${c}", "c": "${b}${b}"},
		"would show the secret": {"url": "db://${db.password}", "db.password": "x"},
	} {
		if _, err := options.Expanded(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", options, err, want)
		}
	}
}

func TestNoOptionThatWeActOnIsCalledIdle(t *testing.T) {
	options := conf.Conf{}
	for _, name := range []string{conf.Compress, conf.CompressCodec, conf.TaskTimeout, conf.Maps, conf.KeyFieldSeparator, conf.MarkSuccess, "mapred.job.queue.name", "mapred.child.java.opts", "my.option"} {
		options.Set(name, "x")
	}
	if got := strings.Join(options.WithoutEffect(), " "); got != "mapred.child.java.opts mapreduce.job.queuename" {
		t.Errorf("got %s", got)
	}
}
