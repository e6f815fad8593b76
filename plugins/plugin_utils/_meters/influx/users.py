"""Creates the database and the users of the InfluxDB that we run."""

from __future__ import annotations

from ....module_utils._influx.client import Client, DatabaseError, identifier, quote
from ....module_utils._model.errors import JoulelabError

_PRIVILEGES = {"node": "WRITE", "reader": "READ"}


def create(admin: Client, credentials: dict[str, str]) -> bool:
    """Returns whether anything was missing. `credentials` are the passwords by user."""
    statements = []
    try:
        users = {row["user"] for row in admin.query("SHOW USERS")}
    except DatabaseError as error:
        if "answered" not in str(error):
            raise
        if "answered 401" in str(error):
            raise JoulelabError(
                "InfluxDB does not know the password in the collector's credentials.json. Restore that file, or "
                "stop joulelab-influxdb and move the folder data beside it away to start afresh."
            ) from None
        users = set()  # a new InfluxDB allows nothing but the creation of its first administrator
    if "admin" not in users:
        statements.append(f"CREATE USER admin WITH PASSWORD {quote(credentials['admin'])} WITH ALL PRIVILEGES")
    database = identifier(admin.name)
    if not users or admin.name not in {row["name"] for row in admin.query("SHOW DATABASES")}:
        statements.append(f"CREATE DATABASE {database}")
    for user, privilege in _PRIVILEGES.items():
        grants = admin.execute(f"SHOW GRANTS FOR {identifier(user)}") if user in users else []
        if user not in users:
            statements.append(f"CREATE USER {identifier(user)} WITH PASSWORD {quote(credentials[user])}")
        if {"database": admin.name, "privilege": privilege} not in grants:
            statements.append(f"GRANT {privilege} ON {database} TO {identifier(user)}")
    for statement in statements:
        admin.execute(statement)
    return bool(statements)
