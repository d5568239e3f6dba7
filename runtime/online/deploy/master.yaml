# Two instances of the master server, and the Valkey that they share. They need their key first:
#   openssl rand -hex 32 > master.key
#   kubectl create secret generic sendtable-master --from-file=key=master.key
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sendtable-master
spec:
  replicas: 2
  selector:
    matchLabels: { app: sendtable-master }
  template:
    metadata:
      labels: { app: sendtable-master }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "27980"
        prometheus.io/path: /metrics
    spec:
      automountServiceAccountToken: false
      containers:
        - name: master
          image: sendtable-master:0.1.1 # Put your registry in front.
          args:
            - --listen=[::]:27900
            - --http=[::]:27980
            - --store=redis://sendtable-valkey:6379
            - --key-file=/etc/sendtable/key
          ports:
            - { name: master, containerPort: 27900, protocol: UDP }
            - { name: http, containerPort: 27980 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
          volumeMounts:
            - { name: key, mountPath: /etc/sendtable, readOnly: true }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: key
          secret: { secretName: sendtable-master }
---
apiVersion: v1
kind: Service
metadata:
  name: sendtable-master
spec:
  type: LoadBalancer
  # The master must see the real addresses of hosts and players.
  externalTrafficPolicy: Local
  selector: { app: sendtable-master }
  ports:
    - { name: master, port: 27900, targetPort: master, protocol: UDP }
    - { name: http, port: 27980, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sendtable-valkey
spec:
  replicas: 1
  # Two at once would each hold a part of the list.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: sendtable-valkey }
  template:
    metadata:
      labels: { app: sendtable-valkey }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: valkey
          image: valkey/valkey:9
          # Live hosts rebuild the list, so nothing goes to disk.
          args: ["valkey-server", "--save", "", "--appendonly", "no"]
          ports:
            - { name: valkey, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: valkey }
            periodSeconds: 2
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsUser: 999
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: sendtable-valkey
spec:
  selector: { app: sendtable-valkey }
  ports:
    - { name: valkey, port: 6379, targetPort: valkey }
---
# Valkey has no password, so only the master may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sendtable-valkey
spec:
  podSelector:
    matchLabels: { app: sendtable-valkey }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: sendtable-master }
      ports:
        - port: 6379
