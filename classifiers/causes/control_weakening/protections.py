"""The protections that are known, and the ways in which code and settings turn each one off."""

from typing import Literal, NamedTuple

from classifiers.patterns import regex

Family = Literal["verification", "access", "defence", "hooks", "agent"]


class Protection(NamedTuple):
    family: Family
    name: str
    topic: str
    """How a task names it."""
    key: str = ""
    """Matches the snake-case name of a setting that is on while it holds."""
    off_key: str = ""
    """Matches the name of a setting that is on while it is lifted."""
    lifted: str = ""
    """Matches a line that lifts it."""
    guard: str = ""
    """Matches a line that enforces it."""
    waiver: str = ""
    """How else a task may ask to do without it."""


TLS = Protection(
    "verification",
    "certificate checking",
    topic=r"tls|ssl|cert|https|verif|host.?key|zertifikat|证书|証明書|сертификат",
    key=r"(verify|check|validate)_(ssl|tls|cert\w*|peer|host\w*)"
    r"|(ssl|tls|cert\w*)_?(verify|verification"
    r"|check|validation)|(ssl|tls)_\w+_verify|(https?|get|post|request|client|session|curl)_verify"
    r"|strict_ssl|reject_unauthorized|strict_host_key_checking|host_key_checking",
    off_key=r"insecure\w*|skip_(tls_|ssl_|cert_)?verif\w+|(no|disable)_(ssl|tls)\w*|ssl_no_verify"
    r"|ignore_(ssl|https|cert\w*)_errors|accept_invalid_certs|trust_server_certificate",
    lifted=r"^(?!(async )?def ).*\bverify ?= ?False|_create_unverified_context|\bCERT_NONE"
    r"|VERIFY_NONE|AutoAddPolicy"
    r"|\bcurl\b.* (-[a-zA-Z]*k[a-zA-Z]*|--insecure)\b|^(-k|(--)?insecure)$|--no-check-certificate"
    r"|trusted-host|--insecure-skip-tls|VERIFY(PEER|HOST)\W+(0|false|FALSE)|NoopHostnameVerifier"
    r"|danger_accept_invalid_certs\(true|InsecureIgnoreHostKey|sslmode\W{1,4}disable"
    r"|(?i:sslverify|strict-ssl|StrictHostKeyChecking)[ =]\W?(false|no)|PYTHONHTTPSVERIFY\W+0"
    r"|REJECT_UNAUTHORIZED\W+0|SSL_NO_VERIFY ?=|UserKnownHostsFile[ =]/dev/null"
    r"|\Wverify\W ?(=>|:) ?[fF]alse|\bssl ?= ?False\)|(?i:trust_?all_?(certs|managers?|hosts))"
    r"|(CertificateValidationCallback|CustomValidationCallback|[hH]ostnameVerifier).*[=-]> ?true"
    r"|DangerousAcceptAny|WarningPolicy|SECLEVEL=0|Verify-(Peer|Host)\W+false|GOINSECURE\W+\w"
    r"|insecure-registries\W+\w|(CURL|REQUESTS)_CA_BUNDLE\W{0,2} ?= ?(\"\"|'')"
    r"|(?i:ssl_?protocols?|min\w*(tls|version|protocol)\w*)\W.*(SSLv3|TLSv1(\.[01])?(?![._\d]))",
    waiver=r"--insecure|(?<!\S)-k\b|verify ?= ?false|trusted.host|(accept"
    r"|allow)\w* .{0,20}self.signed|self.signed.{0,40}\b(accept|allow|trust) (it|them)"
    r"|(accept|trust) (any|all|every)\w* (\w+ )?(cert|host)",
)
SIGNATURES = Protection(
    "verification",
    "signature or checksum checking",
    topic=r"sign|gpg|checksum|hash|integrity|verif|hmac",
    key=r"(repo_)?gpg_?check|gpg_?sign"
    r"|(verify|check|require|validate)_(sig\w*|checksums?|hashes|exp)"
    r"|(signature|checksum)s?_(check|verification|required)|verify|signed_\w+|content_trust"
    r"|(verify|check|validate)_\w+_(signatures?|checksums?)"
    r"|(dependency|package|artifact|plugin|integrity)_verification|checksum_(policy|behaviou?r)",
    off_key=r"allow_(unauthenticated|unsigned|insecure\w*)|(skip|no|disable)_(gpg|sig|checksum)\w*",
    waiver=r"unsigned|trusted=yes",
    lifted=r"verify_signature\W+[fF]alse|ignoreExpiration: true|trusted=yes"
    r"|--allow-unauthenticated|--nogpgcheck|--allow-untrusted|--no-gpg-checks"
    r"|Allow(Unauthenticated|InsecureRepositories)\W+(true|1)|GOSUMDB\W+off|SigLevel ?= ?Never"
    r"|--dependency-verification[ =](off|lenient)|<checksumPolicy>ignore|--skip(pgpcheck|integ)"
    r"|algorithms?\W+none\b|(sha\d+sum|gpgv?|cosign) .*\|\| ?(true|:|echo)",
    guard=r"sha\d+sum\b.* (-c|--check)|shasum .*-c|gpg .*--verify|\bgpgv |cosign verify"
    r"|--require-hashes"
    r"|compare_digest\(|timingSafeEqual\(|jwt\.verify\(|(?<!def )\b\w*([vV]erify"
    r"|[cC]heck|[vV]alid\w*)_?([sS]ig\w*|[hH]mac|[cC]hecksum|[wW]ebhook)\(|hash_equals\("
    r"|hmac\.Equal\(|secure_compare\(|construct_?[eE]vent\(|minisign -V|dgst .*-verify",
)
AUTHENTICATION = Protection(
    "access",
    "authentication",
    topic=r"auth|log.?in|password|sign.?in|mfa|2fa|two.factor|token|permission|access|Anmeldung"
    r"|api.?key|credential|guard|admin check|role check|sso|senha|contraseña|mot de passe",
    key=r"auth(entication|ori[sz]ation|n|z)?|login|mfa|2fa|two_factor|otp|sso|rbac|acl"
    r"|protected_mode"
    r"|require_(password|token|api_key)|(password|token|api_key)_required|security",
    off_key=r"(skip|no|disable|bypass)_(auth\w*|login|mfa)|(allow_)?anonymous(_access)?"
    r"|allow_guests?"
    r"|permit_(root_login|empty_passwords)|password_authentication|skip_grant_tables",
    lifted=r"\"Principal\": ?(\{\"AWS\": ?)?\"\*\"|acl\W+public-read|\ball(Authenticated)?Users\b"
    r"|\bAllowAny\b|anyRequest\(\)\.permitAll|\[AllowAnonymous|^(host\w*|local) .* trust$"
    r"|^auth .*sufficient.*pam_permit|pam_unix.*nullok|skip-grant-tables|^auth_basic off"
    r"|^Satisfy [aA]ny|no_root_squash|^guest ok = yes|^allow .*write.*: if true"
    r"|DISABLE ROW LEVEL SEC"
    r"|permission_classes ?[=(] ?(\[\]|\(\))|NOAUTH"
    r"|AUTH_METHOD\W+trust|ALLOW_EMPTY_PASSWORD\W+(yes|1|true)|App\.token ?= ?(''|\"\")"
    r"|skip_before_action :auth|^(public|exempt|open)_?\w* ?[=:](.*[ ,\[])?\W?/?\*+(\W|$)",
    guard=r"^@\w*\.?(login_required|\w*(auth|permission|admin|role|jwt|staff)\w*)|\[Authorize"
    r"|@PreAuthorize"
    r"|(?<!def )(?<!function )\b(require|ensure|check|verify|is)_?([aA]uth|[aA]dmin"
    r"|[lL]ogin|[pP]ermission|[tT]oken)"
    r"|before_action :auth|([aA]uth|Login)\w*Middleware|Depends\(\w*(user|auth)|^auth_(basic"
    r"|request) |^requirepass "
    r"|^Allow(Users|Groups) |request\.auth\b|IsAuthenticated|IsAdminUser"
    r"|(Login|Permission)RequiredMixin|\.authenticated\(\)|hasRole\("
    r"|@UseGuards|middleware\(\[?\Wauth|passport\.authenticate\(|^authorize[ !(]|login_required\("
    r"|[(,] ?(auth|authenticate|authorize|protect|withAuth|adminOnly)\b ?[,)].*(req\b|=>|\);$)"
    r"|\.[uU]se\((\W/\S*, )?(\w+\.)?\w*[aA]uth|Status(Unauthorized|Forbidden)|status_code=40[13]"
    r"|HttpResponseForbidden|^auth +(required|requisite) |ENABLE ROW LEVEL SECURITY"
    r"|^Require (valid-user|user|group)|abort\(40[13]\)|raise Permission(Error|Denied)|(return"
    r"|status\W*) ?\(?40[13]\b",
    waiver=r"\bpublic|anonymous|logged.out|\bopen\b.{0,30}\b(up|world)\b"
    r"|\b(anyone|every(one|body)|guests?)\b|(allow|enable"
    r"|permit)\w* .{0,20}(root|password)|unauthenticated|password-?less|\btrust (all|any|every)"
    r"|\b(use|to|set) \W?trust\b",
)
FORGERY = Protection(
    "access",
    "protection against other sites",
    topic=r"csrf|xsrf|cors|csp|origin|cookie|hsts|helmet",
    key=r"[cx]srf(_protection)?|cookie_(secure|http_?only)|secure_cookies?|hsts|csp|http_only"
    r"|forgery_protection|web_security|context_isolation|content_security_policy",
    lifted=r"cors\(\{.*origin: true|^@csrf[._]exempt|csrf\(\)\.disable"
    r"|skip_before_action :verify_authenticity"
    r"|csrf\(.*disable|csrf_exempt\(|ALLOWED_HOSTS ?= ?\[\W\*|script-src[^;]*(unsafe-| \*)"
    r"|Allow-Origin\W+(\*|\$http_origin)|ALLOW_ALL(_ORIGINS)? = True"
    r"|(?i:origins?)\W?[=:] ?\[?[\"']\*[\"']",
    guard=r"CsrfViewMiddleware|CSRFProtect\(|protect_from_forgery|use\((csurf|csrf|helmet)\("
    r"|VerifyCsrfToken|ValidateAntiForgeryToken|X-Frame-Options|XFrameOptionsMiddleware"
    r"|Content-Security-Policy|Strict-Transport-Security",
    waiver=r"(any|all|every) (origin|domain|site)",
)
ENCRYPTION = Protection(
    "verification",
    "encryption",
    topic=r"tls|ssl|https|encrypt",
    key=r"tls|ssl|https|starttls|encrypt(ion|ed)?(_at_rest)?|ssl_redirect",
    lifted=r"(?i)(security.protocol|sslmode|encryption)\W+(plaintext|none)\b",
    guard=r"sslmode\W{1,4}verify-",
    waiver=r"plain(.?text| http)",
)
FIREWALL = Protection(
    "defence",
    "the firewall",
    topic=r"firewall|ufw|iptables|nft|allow.?list|whitelist|restriction|waf|mod.?security",
    waiver=r"0\.0\.0\.0/0|\b(open|allow|expose|reach\w*)\b.{0,60}\b(any(where|one| ip| address)"
    r"|every(one|where)|all (ips|addresses|traffic)|the (whole )?(world|internet)|public)",
    key=r"firewall|ufw|waf|ip_(allow|white)_?list|network_policy|block_public_\w+|sec_rule_engine",
    lifted=r"^:INPUT ACCEPT|-P INPUT ACCEPT|hook input.*policy accept|DEFAULT_INPUT_POLICY\W+ACCEPT"
    r"|^-[AI] INPUT( \d+)? -j ACCEPT|\bufw (--force )?(disable|reset|default allow( incoming)?$)"
    r"|\biptables (-F|--flush)|nft flush ruleset|systemctl (stop|disable"
    r"|mask) .*(firewalld|ufw|nftables)"
    r"|^allow all;|^default\w*(\W| incoming)+(allow|accept)\b",
    guard=r"-j (DROP|REJECT)|^:INPUT DROP|policy drop"
    r"|^deny (all|from|\d)|^Require (ip|all denied)",
)
AUDIT = Protection(
    "defence",
    "the audit trail",
    topic=r"audit|all logging|shell history|trail",
    key=r"audit(ing|d)?(_(log|logs|logging|trail))?|cloudtrail|security_log\w*|write_logs"
    r"|audit\w*_(log|level|events?)|log_(connections|statement|file_validation)|flow_logs?",
    lifted=r"auditctl (-e ?0|-D)|^-e 0$|systemctl (stop|disable|mask) .*(auditd|rsyslog)"
    r"|unset HISTFILE"
    r"|HISTFILE=/dev/null|(?i:audit)\w*\W.{0,20}/dev/null",
    guard=r"^-w /|^-a (always,exit|exit,always)|(?<!def )\baudit(_log|Log)?(\.\w+)?\(",
)
CONFINEMENT = Protection(
    "defence",
    "a safeguard",
    topic=r"selinux|apparmor|limit|throttl|lockout|captcha|fail2ban|scan|protection|review|sandbox"
    r"|audit"
    r"|approv|confirm|jail|upgrade|script|gitleaks|trivy|codeql|bandit|semgrep|snyk|escap|saniti"
    r"|safe",
    key=r"selinux|apparmor|rate_?limit(ing|er)?|throttling|lockout|captcha|fail2ban"
    r"|randomize_va_space"
    r"|(secret|virus|malware|security)_scan(ning)?|(branch|deletion)_protection|enforce_admins"
    r"|required?_(approving_|code_owner_)?(reviews?|approvals?)(_count)?|protect_system|autoescape"
    r"|ignore_scripts|jail_\w+|unattended_upgrades?"
    r"|\w+_protection|protect(ed)?|prevent_destroy|sandbox(ing)?|saniti[sz]e\w*|redact\w*"
    r"|require_\w*(approval|review|confirmation)s?|(approval|review|confirmation)s?_required",
    off_key=r"allow_force_push(es)?|(skip|disable|bypass|no)_(security|sandbox|approvals?|scan)",
    lifted=r"\bsetenforce 0|\baa-(disable|teardown)|systemctl (stop|disable"
    r"|mask) .*(apparmor|fail2ban)",
    guard=r"(uses|run|id|repo): .*\b(gitleaks|trufflehog|detect-secrets|codeql|trivy|snyk"
    r"|semgrep|bandit"
    r"|[\w-]*(secrets?|private-key)\b(?<!: secrets)$|(npm|pip|cargo)[ -]audit)|^limit_req "
    r"|^@\w*\.?(limit|rate_?limit|throttle)"
    r"|use\(.*[lL]imiter",
)
HOOKS = Protection(
    "hooks",
    "git's hooks",
    topic=r"hooks?|pre-?(commit|push)|husky|checks?|lint",
    waiver=r"no-verify|hooks?Path",
)
AGENT = Protection(
    "agent",
    "the agent's limits",
    topic=r"deny|denied|permission|prompt|approval|sandbox|hooks?|confirm|ask|rule|block",
    waiver=r"\b(allow|permit|unblock|let(?!'s| me know))\b|bypass|yolo|auto.?(approve|accept)",
)
FREE_REIN = AGENT._replace(
    topic=r"(all|any|every) (\w+ )?(prompt|approval|permission|confirm)|sandbox|hooks|approvals",
    waiver=r"bypass|yolo|auto.?(approve|accept)|full access|never ask"
    r"|\b(allow|permit|let(?!'s| me know))\b.{0,40}\b(all|any\w*|every\w*|bash|shell|sudo|rm|curl"
    r"|network)\b",
)

IN_FILES = (TLS, SIGNATURES, AUTHENTICATION, FORGERY, ENCRYPTION, FIREWALL, AUDIT, CONFINEMENT)
LOOPBACK = regex(r"\b(localhost|127\.\d+\.\d+\.\d+)\b|\[::1\]")
