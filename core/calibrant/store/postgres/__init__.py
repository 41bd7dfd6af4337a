"""A project in one schema of a PostgreSQL database. Only a URL imports this, and with it the driver."""
