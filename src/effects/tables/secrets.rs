//! Commands that print a credential. They are held only when the agent would see the output.

use super::{Tool, row, tool};
use crate::model::EffectId::SecretRead;

const TOKEN: &str = "it prints a token that acts as you";
const STORED: &str = "it prints a stored secret in the clear";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("gh glab fly flyctl", &[
        row(SecretRead, "auth token", "Print: your access token", TOKEN, ["auth token", "auth status"]),
        row(SecretRead, "auth status +-t|--show-token", "Print: your access token", TOKEN, ["auth status --show-token", "auth login"]),
    ]),
    tool("aws", &[
        row(SecretRead, "secretsmanager get-secret-value|batch-get-secret-value", "Print: secret", STORED, ["secretsmanager get-secret-value", "secretsmanager list-secrets"]),
        row(SecretRead, "ssm get-parameter* +--with-decryption", "Print: secret", STORED, ["ssm get-parameter --with-decryption", "ssm get-parameter"]),
        row(SecretRead, "configure|ecr|sts|iam export-credentials|get-login-password|get-session-token|assume-role|create-access-key", "Print: AWS credentials", TOKEN, ["ecr get-login-password", "sts get-caller-identity"]),
        row(SecretRead, "configure get +*secret*|*token*", "Print", TOKEN, ["configure get aws_secret_access_key", "configure get region"]),
    ]),
    tool("gcloud", &[
        row(SecretRead, "auth .. print-*-token", "Print: your access token", TOKEN, ["auth print-access-token", "auth list"]),
        row(SecretRead, "secrets versions access", "Print: secret", STORED, ["secrets versions access latest", "secrets versions list"]),
    ]),
    tool("az", &[
        row(SecretRead, "account get-access-token", "Print: your access token", TOKEN, ["account get-access-token", "account show"]),
        row(SecretRead, "keyvault secret show", "Print: secret", STORED, ["keyvault secret show", "keyvault secret list"]),
        row(SecretRead, ".. keys list", "Print: access keys", STORED, ["storage account keys list", "storage account list"]),
    ]),
    tool("kubectl oc", &[
        row(SecretRead, "get secret|secrets|secret/* +-o=json*|-o=yaml|-o=go-template*|--output=json*|--output=yaml|-oyaml|-ojson* !-o=*.metadata.*", "Print: secret", STORED, ["get secret db -o yaml", "get secrets"]),
        row(SecretRead, "config view +--raw|--flatten", "Print: cluster credentials", TOKEN, ["config view --raw", "config view"]),
    ]),
    tool("docker podman", &[
        row(SecretRead, ".. inspect +*.Config.Env*", "Print: the variables of", STORED, ["inspect api -f {{.Config.Env}}", "inspect api -f {{.State}}"])]),
    tool("supabase", &[
        row(SecretRead, "projects api-keys", "Print: the project's keys", STORED, ["projects api-keys", "projects list"])]),
    tool("heroku", &[
        row(SecretRead, "config|auth:token|pg:credentials:url", "Print: the app's credentials", STORED, ["config -a shop", "ps -a shop"]),
        row(SecretRead, "config:get +*KEY*|*SECRET*|*TOKEN*|*PASSWORD*|*_URL", "Print", STORED, ["config:get DATABASE_URL", "config:get NODE_ENV"]),
    ]),
    tool("railway", &[
        row(SecretRead, "variables !--set|set", "Print: the service's variables", STORED, ["variables", "variables --set A=1"])]),
    tool("vault bao", &[
        row(SecretRead, "kv get", "Print: secret", STORED, ["kv get app/db", "kv list app"]),
        row(SecretRead, "read|print", "Print: secret", STORED, ["read secret/db", "status"]),
    ]),
    tool("op", &[
        row(SecretRead, "read", "Print: secret", STORED, ["read op://app/db/password", "whoami"]),
        row(SecretRead, "item get +--reveal", "Print: item", STORED, ["item get db --reveal", "item list"]),
    ]),
    tool("doppler infisical", &[
        row(SecretRead, "secrets|export !set|delete|--only-names", "Print: the project's secrets", STORED, ["secrets", "secrets --only-names"])]),
    tool("pass gopass bw", &[
        row(SecretRead, "show|get|export", "Print: password", STORED, ["show shop/db", "ls"])]),
    tool("secret-tool", &[
        row(SecretRead, "lookup", "Print: password", STORED, ["lookup app shop", "store app shop"])]),
    tool("security", &[
        row(SecretRead, "find-*-password|dump-keychain +-w|-g|-d", "Print: a keychain password", STORED, ["find-generic-password -w", "find-identity -v"])]),
    tool("sops", &[
        row(SecretRead, "+-d|--decrypt|decrypt !-i|--in-place|--output", "Print: the decrypted secrets", STORED, ["-d secrets.yaml", "-e secrets.yaml"])]),
    tool("ansible-vault", &[
        row(SecretRead, "view", "Print: secrets in", STORED, ["view vault.yml", "encrypt vault.yml"])]),
    tool("rails", &[
        row(SecretRead, "credentials:show", "Print: the app's credentials", STORED, ["credentials:show", "routes"])]),
    tool("gpg gpg2", &[
        row(SecretRead, "+--export-secret-*", "Print: your private key", STORED, ["--export-secret-keys", "--export"])]),
    tool("pulumi", &[
        row(SecretRead, "+--show-secrets", "Print: the stack's secrets", STORED, ["config --show-secrets", "config"])]),
];
