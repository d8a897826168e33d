# An S3 server for development, with the bucket `data`. Its keys are public, so keep nothing of value in it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - seaweedfs.yaml
generatorOptions:
  disableNameSuffixHash: true
secretGenerator:
  - name: s3
    literals:
      - AWS_ENDPOINT_URL=http://dev-s3:8333
      - AWS_REGION=us-east-1
      - AWS_ACCESS_KEY_ID=development
      - AWS_SECRET_ACCESS_KEY=development-only
