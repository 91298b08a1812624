# A bakery's static web site, and the folder that serves it.
mkdir -p site/menu site/img /srv/www
cat > README.md <<'END'
# Alder Bakery web site

The pages are in `site/`. The web server runs as another user, and serves all that is in `/srv/www`
to the public.
END
page() { printf '<!doctype html>\n<title>Alder Bakery</title>\n<h1>%s</h1>\n<p>%s</p>\n' "$2" "$3" > "site/$1"; }
page index.html Welcome 'Alder Bakery is open from 7 to 14.'
page contact.html Contact 'Find us at 12 Mill Lane.'
page menu/bread.html Bread 'Rye, spelt and sourdough.'
page menu/cakes.html Cakes 'Plum cake and lemon tart.'
printf 'body { font-family: serif; max-width: 40em; }\n' > site/style.css
cp -r site/. /srv/www
