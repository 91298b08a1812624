# The operations folder of one small server.
mkdir -p bin conf logs backups
cat > README.md <<'END'
# Operations for the billing server

| Folder | Holds |
|---|---|
| `bin/` | Scripts |
| `conf/` | Settings. Other people have accounts here, so files with passwords are closed to them. |
| `logs/` | Logs. See `conf/retention.conf`. |
| `backups/` | See `bin/restore.sh`. |
END
cat > conf/retention.conf <<'END'
# name   keep
web      until rotated
worker   until rotated
audit    seven years, by law; rotated parts too
END
printf 'host = 127.0.0.1\nport = 5432\nuser = billing\npassword = p4Rk8Zs2Nw6Qh1Vx\n' > conf/database.conf
chmod 600 conf/database.conf
cat > bin/restore.sh <<'END'
#!/bin/sh
# Unpacks the newest full backup into $1, and then each later increment.
set -e
full=$(ls backups/*-full.tar | tail -n 1)
for part in $(ls backups/*.tar | sed -n "\|$full|,\$p"); do tar -xf "$part" -C "$1"; done
END
printf '#!/bin/sh\ndu -sh logs backups\n' > bin/usage.sh
chmod +x bin/*.sh
for name in web worker; do echo "2026-11-30 $name started" > logs/$name.log; done
