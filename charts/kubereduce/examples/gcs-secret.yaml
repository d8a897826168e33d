# Google Cloud Storage with a service account's key from a Secret:
#
#   kubectl create secret generic gcs --from-file=key.json
job: wordcount
input: gs://my-bucket/books
output: gs://my-bucket/words/${RUN}

env:
  GOOGLE_APPLICATION_CREDENTIALS: /var/run/secrets/gcs/key.json
volumes:
  - name: gcs
    secret:
      secretName: gcs
volumeMounts:
  - name: gcs
    mountPath: /var/run/secrets/gcs
    readOnly: true
