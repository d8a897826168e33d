package kube

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

func (c *cluster) Shares(name string) bool {
	theirs := locate(&c.template.Spec, taskContainer(&c.template.Spec), name)
	if c.own == nil {
		// Only the user knows whether this machine mounts the same network volume at that path.
		v := theirs.volume
		return v != nil && (v.PersistentVolumeClaim != nil || v.NFS != nil || v.HostPath != nil || v.CSI != nil)
	}
	own := ownContainer(c.own)
	ours := locate(&c.own.Spec.Template.Spec, own, name)
	if ours.volume == nil || theirs.volume == nil {
		return ours.volume == theirs.volume && own.Image == c.Image()
	}
	private := theirs.volume.EmptyDir != nil || theirs.volume.Ephemeral != nil
	// The API server has filled in defaults on our side only.
	return !private && ours.path == theirs.path && equality.Semantic.DeepDerivative(theirs.volume, ours.volume)
}

// place is a path inside a volume, or inside the image if volume is nil.
type place struct {
	volume *corev1.VolumeSource
	path   string
}

func locate(pod *corev1.PodSpec, container *corev1.Container, name string) place {
	found, depth := place{path: name}, 0
	for _, mount := range container.VolumeMounts {
		dir := path.Clean(mount.MountPath)
		rest, inside := strings.CutPrefix(path.Clean(name)+"/", dir+"/")
		if !inside || len(dir) <= depth {
			continue
		}
		for i, volume := range pod.Volumes {
			if volume.Name == mount.Name {
				found, depth = place{&pod.Volumes[i].VolumeSource, path.Join("/", mount.SubPath, rest)}, len(dir)
			}
		}
	}
	return found
}
