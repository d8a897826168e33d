# Count arrival delays in files on a claim of yours. Relative paths are on the claim.
job: delaycount
conf:
  workType: arrival
input: flights/*.csv
output: delays/${RUN}

persistence:
  existingClaim: datasets
  # The claim's own mode. With ReadWriteOnce, all pods are kept on one node.
  accessMode: ReadWriteMany
