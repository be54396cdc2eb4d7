from obsbench_client import Answer, Client


def from_counter(
    client: Client, service: str, hours: int, function: str = "increase", all_routes: bool = False
) -> Answer:
    """`service` and `hours` are the values that the prompt shows. The other arguments make the mistakes."""
    routes = client.prometheus.query(
        f'sum by (route) ({function}(http_requests_total{{service="{service}"}}[{hours}h]))'
    )
    busiest = max(routes, key=lambda route: route.value)
    requests = sum(route.value for route in routes) if all_routes else busiest.value
    return {"route": busiest.labels["route"], "requests": round(requests)}
