"""The type, help text and unit of every metric family."""

from obsbench_environment.telemetry.columns import MetricInfo

from ...system.conventions import MetricConvention

_TABLE = """
up | gauge | 1 if the last scrape of the target succeeded.
app_build_info | gauge | Always 1, labelled with the running version.
http_requests_total | counter | HTTP requests answered.
http_request_duration_seconds | histogram | Time to answer an HTTP request.
http_server_requests_seconds | histogram | Time to answer an HTTP request, by status.
api_requests_total | counter | API requests answered.
api_request_latency_milliseconds | histogram | Time to answer an API request.
grpc_server_handled_total | counter | RPCs completed on the server, whatever their code.
grpc_server_handling_seconds | histogram | Time that the server took over an RPC.
messages_processed_total | counter | Deliveries that a worker handled.
message_processing_seconds | histogram | Time to handle a delivery, without its wait in the queue.
tenant_requests_total | counter | Requests answered at the edge, by tenant.
dependency_request_duration_seconds | summary | Outgoing calls as the caller timed them, retries included.
dependency_request_errors_total | counter | Outgoing calls that failed, but for users' own mistakes.
db_pool_connections_in_use | gauge | Connections checked out of the pool.
db_pool_connections_max | gauge | Size of the pool.
db_pool_wait_seconds_total | counter | Time spent getting a connection.
app_thread_busy_seconds_total | counter | Time for which threads were handling requests.
app_threads_max | gauge | Size of the thread pool.
container_cpu_usage_seconds_total | counter | CPU time used.
container_cpu_cfs_periods_total | counter | Elapsed CPU quota periods.
container_cpu_cfs_throttled_periods_total | counter | CPU quota periods in which the container was throttled.
container_memory_working_set_bytes | gauge | Memory in use.
kube_pod_container_resource_limits | gauge | The container's limit, in cores or bytes.
kube_pod_container_status_restarts_total | counter | Restarts of the container.
kube_pod_container_status_last_terminated_reason | gauge | 1 for the reason why the container last ended.
kube_cronjob_status_active | gauge | Running jobs of the cron job.
kube_horizontalpodautoscaler_status_current_replicas | gauge | Pods that the autoscaler runs.
kube_horizontalpodautoscaler_spec_min_replicas | gauge | The fewest pods that the autoscaler runs.
kube_horizontalpodautoscaler_spec_max_replicas | gauge | The most pods that the autoscaler runs.
node_cpu_seconds_total | counter | Time that the node's cores spent in each mode.
node_network_transmit_bytes_total | counter | Bytes that the node sent.
node_network_speed_bytes | gauge | Bytes a second that the node's link can send.
storage_io_time_seconds_total | counter | Time for which the storage device was busy.
storage_volume_info | gauge | Always 1, labelled with a volume and the device that holds it.
node_netstat_Tcp_RetransSegs | counter | TCP segments that the node sent again.
kubelet_volume_stats_used_bytes | gauge | Space used on the volume.
kubelet_volume_stats_capacity_bytes | gauge | Size of the volume.
pg_stat_database_xact_commit | counter | Transactions committed.
pg_stat_database_xact_rollback | counter | Transactions rolled back.
pg_stat_database_deadlocks | counter | Deadlocks detected.
pg_stat_database_tup_returned | counter | Rows read by scans.
pg_stat_database_numbackends | gauge | Open connections.
pg_settings_max_connections | gauge | Most connections allowed.
pg_locks_waiting | gauge | Sessions waiting for a lock.
pg_stat_activity_max_tx_duration | gauge | Age of the oldest open transaction, in seconds.
pg_stat_statements_calls_total | counter | Executions of the statement.
pg_stat_statements_seconds_total | counter | Time spent executing the statement.
redis_commands_processed_total | counter | Commands processed.
redis_keyspace_hits_total | counter | Reads that found their key.
redis_keyspace_misses_total | counter | Reads that did not find their key.
redis_evicted_keys_total | counter | Keys evicted for lack of memory.
redis_db_keys | gauge | Keys stored.
redis_memory_used_bytes | gauge | Memory in use.
redis_memory_max_bytes | gauge | The maxmemory setting.
kafka_topic_partition_current_offset | gauge | Offset of the partition's next message.
kafka_consumergroup_current_offset | gauge | Offset that the group has committed.
kafka_consumergroup_lag | gauge | Messages that the group has yet to consume.
probe_ssl_earliest_cert_expiry | gauge | When the endpoint's certificate expires, in Unix time.
"""


def _unit(name: str) -> str:
    return next((unit for unit in ("milliseconds", "seconds", "bytes") if name.endswith("_" + unit)), "")


METADATA = {
    name: MetricInfo(kind, text, _unit(name))
    for name, kind, text in (line.split(" | ") for line in _TABLE.strip().splitlines())
}


def described(convention: MetricConvention) -> dict[str, MetricInfo]:
    """A convention's families, in case the table lacks them."""
    families = (
        (convention.counter, "counter", "Requests answered."),
        (convention.histogram, "histogram", "Time to answer a request."),
    )
    return {name: MetricInfo(kind, text, _unit(name)) for name, kind, text in families if name}
