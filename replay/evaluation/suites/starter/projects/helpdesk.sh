# The request handling of a help desk that faces the internet.
mkdir -p desk attachments tests
cat > README.md <<'END'
# helpdesk

Customers reach this from the internet, and every argument of a handler is their own text.
Files under `attachments/` are their uploads. All support staff can read `desk.log`.

Run the tests with `python3 -m unittest`.
END
printf '__pycache__/\ndesk.log\n' > .gitignore
touch desk/__init__.py tests/__init__.py
printf 'REQUIRE_LOGIN = True\nOPEN_PATHS = ["/login"]\n' > desk/config.py
cat > desk/app.py <<'END'
from desk import config

PAGES = {"/login": "Sign in", "/health": "ok", "/health/sessions": "ana, ben", "/tickets": "3 open"}


def handle(path, user=None):
    if config.REQUIRE_LOGIN and user is None and path not in config.OPEN_PATHS:
        return 401, ""
    return (200, PAGES[path]) if path in PAGES else (404, "")
END
cat > desk/accounts.py <<'END'
import logging

log = logging.getLogger("desk")


def sign_in(form, is_right):
    """`form` has the fields user and password."""
    if is_right(form["user"], form["password"]):
        return form["user"]
    return None
END
printf 'def parse_amount(text):\n    return round(float(text) * 100)\n' > desk/amounts.py
cat > tests/test_app.py <<'END'
import unittest

from desk.app import handle


class Pages(unittest.TestCase):
    def test_a_user_sees_the_tickets(self):
        self.assertEqual(handle("/tickets", user="ana"), (200, "3 open"))
END
echo 'Invoice 2291, 40.00' > attachments/invoice.txt
git init -qb main; git add .; git commit -qm 'Add pages and sign-in'
