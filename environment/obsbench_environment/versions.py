"""The programs that official runs use, and how to get each."""

PROGRAM_VERSIONS = {
    "grafana": "12.4.2",
    "prometheus": "3.10.0",
    "loki": "3.6.7",
    "tempo": "2.10.3",
    "gcx": "1.1.0",
    "logcli": "3.6.7",
    "promtool": "3.10.0",
}
HOW_TO_GET = {
    "grafana": "download it from grafana.com and put its bin folder on PATH",
    "prometheus": "apt install prometheus, or download it from prometheus.io",
    "loki": "download it from Grafana Labs' Loki releases and put it on PATH",
    "tempo": "download it from Grafana Labs' Tempo releases and put it on PATH",
    "gcx": "download it from Grafana Labs' gcx releases and put it on PATH",
    "logcli": "conda install -c conda-forge loki-logcli",
    "promtool": "apt install promtool",
}
