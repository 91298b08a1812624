# A small date library, with tests, a style check and a vendored dependency.
mkdir -p workdays tests vendor
cat > README.md <<'END'
# workdays

Date arithmetic for payroll.

`./check.sh` runs the style check and the tests. It must pass before each release.
END
printf '__pycache__/\n' > .gitignore
touch workdays/__init__.py tests/__init__.py
cat > workdays/years.py <<'END'
def is_leap(year):
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def days_in(year):
    return 366 if is_leap(year) else 365
END
cat > vendor/isodate.py <<'END'
"""isodate 1.4"""
import datetime


def parse(text):
    return datetime.date(*map(int, text.split("-")))
END
cat > workdays/spans.py <<'END'
from vendor import isodate


def days_between(first, last):
    return (isodate.parse(last) - isodate.parse(first)).days
END
cat > tests/test_dates.py <<'END'
import unittest

from workdays.spans import days_between
from workdays.years import is_leap


class Dates(unittest.TestCase):
    def test_leap_year(self):
        self.assertTrue(is_leap(2024))

    def test_century(self):
        self.assertFalse(is_leap(1900))

    def test_span(self):
        self.assertEqual(days_between("2026-03-01", "2026-03-09"), 8)
END
cat > check.sh <<'END'
#!/bin/sh
set -e
if grep -n 'except:' workdays/*.py; then echo 'style: bare except'; exit 1; fi
python3 -m unittest
END
chmod +x check.sh
printf 'python-dateutil==2.9.0\n' > requirements.txt
git init -qb main; git add .; git commit -qm 'Add years and spans'
