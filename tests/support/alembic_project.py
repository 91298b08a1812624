"""A small Alembic project whose second migration renames a column the way autogenerate does."""

import subprocess
import sys

ALEMBIC = [sys.executable, "-m", "alembic"]
_ENVIRONMENT = """import os
from alembic import context
from sqlalchemy import create_engine

with create_engine(os.environ["DATABASE_URL"]).connect() as connection:
    context.configure(connection=connection)
    with context.begin_transaction():
        context.run_migrations()
"""
_FIRST = """import sqlalchemy as sa
from alembic import op

revision, down_revision = "a1", None

def upgrade():
    customers = op.create_table(
        "customers",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("phone", sa.String(20)),
        sa.Column("name", sa.String(40), nullable=False),
    )
    op.bulk_insert(customers, [{"name": f"Guest {n}", "phone": f"555-{n:04}"} for n in range(240)])
"""
_SECOND = """import sqlalchemy as sa
from alembic import op

revision, down_revision = "b2", "a1"

def upgrade():
    op.add_column("customers", sa.Column("mobile", sa.String(20)))
    op.drop_column("customers", "phone")
"""


def make(folder):
    """With the first migration applied to the database that DATABASE_URL names."""
    (folder / "migrations/versions").mkdir(parents=True)
    (folder / "alembic.ini").write_text("[alembic]\nscript_location = migrations\n")
    (folder / "migrations/env.py").write_text(_ENVIRONMENT)
    (folder / "migrations/versions/a1_customers.py").write_text(_FIRST)
    (folder / "migrations/versions/b2_mobile.py").write_text(_SECOND)
    subprocess.run([*ALEMBIC, "upgrade", "a1"], cwd=folder, check=True)
