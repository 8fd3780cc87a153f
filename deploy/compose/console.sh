# Starts Compose's console. It needs a password, and a default one would be known to everyone.
set -e
if [ -z "$RASID_CONSOLE_PASSWORD" ]; then
    RASID_CONSOLE_PASSWORD=$(python -c 'import secrets; print(secrets.token_hex(8))')
    export RASID_CONSOLE_PASSWORD
    echo "Open http://localhost:6067 with any user name and the password $RASID_CONSOLE_PASSWORD"
fi
exec rasid console
