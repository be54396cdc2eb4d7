"""SQL expressions: MySQL's dialect over the results of a request's other queries."""
