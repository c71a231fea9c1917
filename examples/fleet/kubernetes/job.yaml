# Four pods share a batch. Kubernetes may start a pod's program twice, which the journal makes
# harmless. This file has not been run on a cluster.
apiVersion: batch/v1
kind: Job
metadata:
  name: notices
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      # Bad input, or cases that wait for a decision. Decide, then create the Job again.
      - action: FailIndex
        onExitCodes: { containerName: ctx, operator: In, values: [2, 3] }
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: ctx
          # Your image, with ctx on PATH and the workspace in /workspace.
          image: registry.example.com/notices:1
          workingDir: /workspace
          command:
            - sh
            - -c
            - exec ctx agent batch notifier cases.jsonl --key notices --shard "$((JOB_COMPLETION_INDEX + 1))/4"
          env:
            - name: CTX_JOURNAL_URL
              valueFrom:
                secretKeyRef: { name: ctx, key: journal-url }
