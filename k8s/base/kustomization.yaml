# What a run needs beside its Job: accounts, a claim, the template of task pods, and a toolbox pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - serviceaccounts.yaml
  - rbac.yaml
  - claim.yaml
  - configmap.yaml
  - toolbox.yaml
