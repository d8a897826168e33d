apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - cronjob.yaml
# Task pods follow the coordinator's image.
images:
  - name: kubereduce
    newName: kubereduce
    newTag: dev
