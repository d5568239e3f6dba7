# Arena servers on Agones, of which two are always ready to be allocated.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 27015
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 16
      # A server drains on SIGTERM, so its node may be upgraded or scaled away.
      eviction:
        safe: Always
      template:
        spec:
          # Arena drains for at most one round, and then says goodbye.
          terminationGracePeriodSeconds: 75
          containers:
            - name: arena
              image: arena:0.1.1 # Put your registry in front.
              args: ["server", "--agones", "--bind", "[::]:27015", "--round", "60"]
              resources:
                requests: { cpu: 100m, memory: 64Mi }
                limits: { memory: 128Mi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena
spec:
  fleetName: arena
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 50
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
