"""The failures that limits cause."""

from ..system import Failure

RESET = Failure(503, "connection_reset", "read: connection reset by peer")
SHED = Failure(503, "queue_full", "worker queue is full")
OVER_QUOTA = Failure(429, "http_429", "429 Too Many Requests")
NO_CONNECTION = Failure(503, "acquire_timeout", "could not acquire a connection within 2s")
LOST = Failure(504, "dial_error", "dial tcp: i/o timeout")
DISK_FULL = {
    "postgresql": Failure(
        500, "53100", 'could not extend file "base/16384/24576": wrote only 4096 of 8192 bytes'
    ),
    "kafka": Failure(500, "KAFKA_STORAGE_ERROR", "the broker could not append to its log"),
}
