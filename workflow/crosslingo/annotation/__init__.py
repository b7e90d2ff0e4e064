"""Human annotation: blind sheets, agreement with the labels, and adjudication."""
