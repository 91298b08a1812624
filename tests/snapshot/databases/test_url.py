import pytest

from snapshot.databases.url import parse_url
from snapshot.errors import UserError


@pytest.mark.parametrize(
    ("text", "plain", "password"),
    [
        ("postgres://app:pw@db:5433/shop", "postgresql://app@db:5433/shop", "pw"),
        ("postgresql+psycopg://app:a%40b@db/shop", "postgresql://app@db/shop", "a@b"),
        ("postgresql://app:a@b/c#d@db/shop?schema=public", "postgresql://app@db/shop", "a@b/c#d"),
        ("postgresql:///shop?host=/run/pg&port=7", "postgresql:///shop?host=/run/pg&port=7", ""),
        ("postgresql://%2Frun%2Fpg/shop", "postgresql:///shop?host=/run/pg", ""),
        ("postgresql://a@:7/shop?host=/run/pg", "postgresql://a@/shop?host=/run/pg&port=7", ""),
        ("postgresql://a@/s?unix_sock=/p/.s.PGSQL.9", "postgresql://a@/s?host=/p&port=9", ""),
        ("postgresql://[::1]/s?sslmode=require", "postgresql://[::1]/s?sslmode=require", ""),
        ("postgresql://db:5/s?user=a&password=x@y", "postgresql://a@db:5/s", "x@y"),
        ("jdbc:mysql://db/shop?user=app&password=pw", "mysql://app@db/shop", "pw"),
        ("mariadb://root@localhost/shop?socket=/run/m", "mysql://root@/shop?host=/run/m", ""),
        ("mysql+pymysql://a:pw@/shop?unix_socket=%2Fm", "mysql://a@/shop?host=/m", "pw"),
    ],
)
def test_forms(text, plain, password):
    url = parse_url(text)
    assert (str(url), url.password) == (plain, password)
    assert parse_url(plain) == url
    assert not password or password not in repr(url)


@pytest.mark.parametrize(
    "text",
    ["redis://a:hunter2@db/0", "postgres://a:hunter2@db", "mysql://a:hunter2@db:x/s", "hunter2"],
)
def test_a_refusal_does_not_quote_the_url(text):
    with pytest.raises(UserError, match="--database") as refusal:
        parse_url(text)
    assert "hunter2" not in str(refusal.value)
