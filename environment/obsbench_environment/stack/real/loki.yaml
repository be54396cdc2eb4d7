# Loki 3.6.7, one process, serving logs of any age. Run with -config.expand-env=true.
auth_enabled: false
analytics: {reporting_enabled: false}
tracing: {enabled: false}
server:
  http_listen_address: 127.0.0.1
  http_listen_port: ${HTTP_PORT}
  http_server_read_timeout: 120s
  http_server_write_timeout: 120s
  grpc_listen_address: 127.0.0.1
  grpc_listen_port: ${GRPC_PORT}
  grpc_server_max_recv_msg_size: 104857600
  grpc_server_max_send_msg_size: 104857600
  log_level: warn
common:
  path_prefix: ${DATA_DIR}
  instance_addr: 127.0.0.1
  replication_factor: 1
  ring: {kvstore: {store: inmemory}}
  storage:
    filesystem:
      chunks_directory: ${DATA_DIR}/chunks
      rules_directory: ${DATA_DIR}/rules
memberlist: {bind_addr: [127.0.0.1]}
schema_config:
  configs:
    - {from: 2020-01-01, store: tsdb, object_store: filesystem, schema: v13, index: {prefix: index_, period: 24h}}
ingester:
  lifecycler: {min_ready_duration: 0s, final_sleep: 0s}
  chunk_encoding: snappy
  # Everything stays in the ingester, so nothing waits for a flush or an index upload.
  # Loki asks its ingester only about data younger than max_chunk_age, so that must exceed the data's age.
  chunk_idle_period: 876000h
  max_chunk_age: 876000h
  sync_period: 0s
  flush_check_period: 876000h
  chunk_retain_period: 876000h
  wal:
    dir: ${DATA_DIR}/wal
    checkpoint_duration: ${CHECKPOINT_EVERY}
ingester_client:
  remote_timeout: 100s  # a push on a busy machine can take longer than the default, 5s
query_scheduler:
  use_scheduler_ring: false  # with the ring, Loki takes ten seconds to be ready
frontend_worker:
  frontend_address: 127.0.0.1:${GRPC_PORT}
querier:
  query_ingesters_within: 0  # the default, 3h, hides backdated logs
query_range:
  max_retries: 0  # a query that fails once fails again
  align_queries_with_step: false
  parallelise_shardable_queries: false
  cache_results: false
  cache_index_stats_results: false
  cache_volume_results: false
  cache_instant_metric_results: false
  cache_series_results: false
  cache_label_results: false
limits_config:
  reject_old_samples: false
  ingestion_rate_mb: 1000
  ingestion_burst_size_mb: 1000
  per_stream_rate_limit: 1GB
  per_stream_rate_limit_burst: 1GB
  # Logs are pushed far faster than they were written, and a stream that Loki shards gets another label.
  shard_streams: {enabled: false}
  # Splitting moves a range query's steps onto multiples of the step.
  split_queries_by_interval: 0
  split_instant_metric_queries_by_interval: 0
  split_metadata_queries_by_interval: 0
