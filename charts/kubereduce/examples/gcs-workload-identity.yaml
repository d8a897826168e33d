# Google Cloud Storage from GKE, with tasks on spot nodes.
# Both accounts need roles/iam.workloadIdentityUser on the Google service account.
job: wordcount
input: gs://my-bucket/books
output: gs://my-bucket/words/${RUN}

coordinator:
  serviceAccount:
    annotations: &identity
      iam.gke.io/gcp-service-account: kubereduce@my-project.iam.gserviceaccount.com

tasks:
  serviceAccount:
    annotations: *identity
  nodeSelector:
    cloud.google.com/gke-spot: "true"
  tolerations:
    - {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
