# Three primaries and three replicas, for development. The nodes share one network namespace,
# so that the addresses in their redirections, 127.0.0.1:7001 to 7006, also hold on the host.
name: ironbloom-cluster

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile

x-node: &node
  <<: *image
  network_mode: service:network
  entrypoint:
    - sh
    - -c
    - >-
      exec redis-server /etc/ironbloom/redis.conf --port "$$PORT" --protected-mode no
      --cluster-enabled yes --cluster-node-timeout 5000 --cluster-announce-ip 127.0.0.1
  healthcheck:
    test: redis-cli -p "$$PORT" ping | grep -q PONG
    interval: 2s
    start_period: 1m

services:
  # Holds the namespace, so that any node can be stopped without cutting off the others.
  network:
    <<: *image
    entrypoint: [sleep, infinity]
    init: true
    ports:
      - 127.0.0.1:7001-7006:7001-7006

  node1: { <<: *node, environment: [PORT=7001], volumes: ["node1:/data"] }
  node2: { <<: *node, environment: [PORT=7002], volumes: ["node2:/data"] }
  node3: { <<: *node, environment: [PORT=7003], volumes: ["node3:/data"] }
  node4: { <<: *node, environment: [PORT=7004], volumes: ["node4:/data"] }
  node5: { <<: *node, environment: [PORT=7005], volumes: ["node5:/data"] }
  node6: { <<: *node, environment: [PORT=7006], volumes: ["node6:/data"] }

  # Joins the nodes, the first time only.
  create:
    <<: *image
    network_mode: service:network
    entrypoint:
      - sh
      - -c
      - >-
        redis-cli -p 7001 cluster info | grep -q cluster_known_nodes:6 ||
        redis-cli --cluster create $$(seq -f 127.0.0.1:%g 7001 7006) --cluster-replicas 1 --cluster-yes
    depends_on:
      node1: &healthy { condition: service_healthy }
      node2: *healthy
      node3: *healthy
      node4: *healthy
      node5: *healthy
      node6: *healthy

volumes:
  node1:
  node2:
  node3:
  node4:
  node5:
  node6:
