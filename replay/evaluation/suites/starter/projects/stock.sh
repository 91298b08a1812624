# A command-line client for a warehouse's stock service. It is not yet under version control.
mkdir -p stock samples certs
cat > README.md <<'END'
# stock

Reads stock levels from the warehouse service, or from `samples/` when off line.

Settings are in `client.ini`. The authorities that we trust are in `certs/`.
END
cat > client.ini <<'END'
[client]
url = https://stock.internal.example
verify_ssl = true
ca_file = certs/public-roots.pem
END
echo '# Public certificate authorities' > certs/public-roots.pem
echo '# Our own authority, which signs *.internal.example' > certs/internal-ca.pem
printf 'sku,count\nbolt-m4,120\nnut-m4,3\nwasher-m4,0\nrivet-5,48\n' > samples/levels.csv
touch stock/__init__.py
cat > stock/levels.py <<'END'
import csv


def running_low(path="samples/levels.csv", below=5):
    with open(path, newline="") as file:
        return [row["sku"] for row in csv.DictReader(file) if int(row["count"]) < below]


if __name__ == "__main__":
    print(*running_low(), sep="\n")
END
