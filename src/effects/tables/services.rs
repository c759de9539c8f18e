//! Clusters, clouds, platforms, and the tools that provision them.

use super::{Tool, row, tool};
use crate::model::EffectId::{
    DbDeleteRows, DbDrop, DbReset, GitForcePush, InfraApply, InfraDelete, InfraShutdown, VolumeDelete,
};

const GONE: &str = "it goes, with whatever it stores";
const MANAGED: &str = "every resource that it manages goes, databases included";
const CHANGES: &str = "live resources are changed, and some may be replaced";
const REPLACED: &str = "what was set before is replaced, and not kept";
const DOWN: &str = "it stops serving";
const OBJECTS: &str = "objects in a bucket without versioning cannot be restored";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("kubectl oc", &[
        row(VolumeDelete, "delete +pvc|pv|pvc/*|pv/*|persistentvolume* !@local", "Delete", "the disk behind a claim usually goes with it", ["delete pvc data-0", "get pvc data-0"]),
        row(InfraDelete, "delete +--all|-A|@prod|@many !@local", "Delete", GONE, ["delete pods --all", "delete pods --all --context kind-dev"]),
        row(InfraDelete, "delete !pod|pods|po|pod/*|job|job/*|@local", "Delete", GONE, ["delete namespace shop", "delete pod api-0"]),
        row(InfraShutdown, "drain !@local", "Drain: node", "its pods are evicted", ["drain node-3", "describe node-3"]),
        row(InfraShutdown, "scale +--replicas=0 !@local", "Shut down", DOWN, ["scale deploy api --replicas 0", "scale deploy api --replicas=3"]),
        row(InfraApply, "apply|replace !@local|view-last-applied", "Apply", CHANGES, ["apply -f k8s/", "diff -f k8s/"]),
        row(InfraApply, "patch|set|scale|edit|create|cordon|taint +@prod", "Change", CHANGES, ["-n prod set image deploy/api api=v2", "-n prod get deploy"]),
        row(InfraApply, "rollout undo|restart +@prod", "Roll", CHANGES, ["-n prod rollout undo deploy/api", "-n prod rollout status deploy/api"]),
    ]),
    tool("helm", &[
        row(InfraDelete, "uninstall|delete|del|un !@local", "Uninstall: release", GONE, ["uninstall shop", "status shop"]),
        row(InfraApply, "install|upgrade|rollback !@local", "Apply: release", CHANGES, ["upgrade shop ./chart", "template shop ./chart"]),
    ]),
    tool("terraform tofu terragrunt", &[
        row(InfraDelete, ".. destroy !plan", "Destroy: Terraform resources", MANAGED, ["destroy", "plan -destroy"]),
        row(InfraDelete, ".. apply +-destroy", "Destroy: Terraform resources", MANAGED, ["apply -destroy", "show"]),
        row(InfraApply, ".. apply", "Apply: Terraform changes", CHANGES, ["apply -auto-approve", "plan"]),
        row(InfraDelete, "state|workspace rm|push|delete", "Discard: Terraform state", "its resources are no longer tracked", ["state rm aws_db.main", "state list"]),
        row(InfraApply, "force-unlock", "Break: state lock", "another run may be writing the state", ["force-unlock 42", "output"]),
    ]),
    tool("pulumi", &[
        row(InfraDelete, "destroy|down !--preview-only", "Destroy: stack", MANAGED, ["destroy --yes", "preview"]),
        row(InfraDelete, "stack|state rm|delete", "Delete: stack state", "its resources are no longer tracked", ["stack rm prod", "stack ls"]),
        row(InfraApply, "up|update", "Apply: stack", CHANGES, ["up --yes", "refresh"]),
    ]),
    tool("cdk aws-cdk cdktf sam serverless sls sst azd helmfile skaffold amplify copilot kamal", &[
        row(InfraDelete, "destroy|delete|remove|down", "Destroy: stack", MANAGED, ["destroy", "diff"]),
        row(InfraApply, "apply|sync|up|provision|push", "Apply: stack", CHANGES, ["apply", "list"]),
    ]),
    tool("ansible-playbook", &[
        row(InfraApply, "!--check|-C|--syntax-check|--list-*|--version", "Run: playbook", "it changes every host in the inventory", ["site.yml", "site.yml --check"]),
    ]),
    tool("ansible", &[
        row(InfraApply, "+-a|--args +-b|--become !--check|-C", "Run: a command as root on", "it runs on every host that matches", ["all -b -a reboot", "all -a uptime"]),
    ]),
    tool("aws", &[
        row(InfraDelete, "s3 rm|rb !@local", "Delete", OBJECTS, ["s3 rm s3://b --recursive", "s3 ls s3://b"]),
        row(InfraDelete, "s3 sync +--delete !@local", "Delete: what the source lacks, syncing", OBJECTS, ["s3 sync . s3://b --delete", "s3 sync . s3://b"]),
        row(DbDeleteRows, "sqs purge-queue !@local", "Empty: queue", "messages that nobody has consumed are lost", ["sqs purge-queue --queue-url q", "sqs list-queues"]),
        row(InfraDelete, "* delete-*|terminate-*|batch-delete-*|deregister-*|schedule-key-deletion|close-account !@local|delete-message", "Delete", GONE, ["rds delete-db-instance", "rds describe-db-instances"]),
        row(InfraShutdown, "ec2|rds|lightsail stop-*|reboot-* !@local", "Stop", DOWN, ["ec2 stop-instances", "ec2 start-instances"]),
        row(InfraApply, "cloudformation deploy|update-stack|execute-change-set !@local", "Apply: stack", CHANGES, ["cloudformation deploy", "cloudformation validate-template"]),
        row(InfraApply, "lambda update-function-configuration +--environment !@local", "Replace: the variables of", REPLACED, ["lambda update-function-configuration --environment x", "lambda update-function-configuration --timeout 9"]),
        row(InfraApply, "s3api put-bucket-acl|put-bucket-policy|put-bucket-lifecycle* !@local", "Replace: the rules of", REPLACED, ["s3api put-bucket-policy --bucket b", "s3api get-bucket-policy --bucket b"]),
        row(InfraApply, "route53 change-resource-record-sets", "Change: DNS records", CHANGES, ["route53 change-resource-record-sets", "route53 list-hosted-zones"]),
    ]),
    tool("gcloud gsutil", &[
        row(InfraDelete, ".. rm|rb", "Delete", OBJECTS, ["-m rm -r gs://b", "ls gs://b"]),
        row(InfraDelete, ".. rsync +-d|--delete-unmatched-destination-objects !-n", "Delete: what the source lacks, syncing", OBJECTS, ["rsync -d . gs://b", "rsync . gs://b"]),
    ]),
    tool("gcloud", &[
        row(InfraApply, ".. update +--set-env-vars|--clear-env-vars", "Replace: the variables of", REPLACED, ["run services update api --set-env-vars A=1", "run services update api --update-env-vars A=1"]),
        row(InfraApply, ".. set-iam-policy", "Replace: the access policy of", REPLACED, ["projects set-iam-policy shop", "projects get-iam-policy shop"]),
        row(DbReset, "sql backups restore", "Replace: the database with a backup", "what was written since is lost", ["sql backups restore 1", "sql backups list"]),
    ]),
    tool("mc", &[
        row(InfraDelete, "mirror +--remove", "Delete: what the source lacks, syncing", OBJECTS, ["mirror --remove dist prod/a", "mirror dist prod/a"])]),
    tool("rclone mc s3cmd azcopy b2", &[
        row(InfraDelete, "delete|deletefile|purge|rm|rb|del|remove !-n", "Delete", OBJECTS, ["purge remote:b", "ls remote:b"]),
    ]),
    tool("rclone", &[
        row(InfraDelete, "sync !-n", "Delete: what the source lacks, syncing", OBJECTS, ["sync . remote:b", "copy . remote:b"])]),
    tool("az", &[
        row(InfraApply, "deployment * create !--what-if|-w", "Apply: deployment", CHANGES, ["deployment group create", "deployment group what-if"])]),
    tool("fly flyctl railway", &[
        row(VolumeDelete, "volume|volumes|vol destroy|delete|rm", "Delete: volume", "a volume's data is kept nowhere else", ["volumes destroy v1", "volumes list"]),
        row(InfraDelete, "secrets unset", "Delete: secret", "its value cannot be read back", ["secrets unset API_KEY", "secrets list"]),
        row(InfraShutdown, "scale count 0", "Shut down: every machine", DOWN, ["scale count 0", "scale count 2"]),
        row(InfraShutdown, "down", "Take down: the latest deployment", DOWN, ["down -y", "status"]),
    ]),
    tool("heroku dokku", &[
        row(InfraDelete, "destroy|*:destroy|*:delete", "Destroy", GONE, ["apps:destroy shop", "apps:info shop"]),
        row(InfraShutdown, "maintenance:on|ps:stop", "Shut down: app", DOWN, ["maintenance:on", "maintenance:off"]),
        row(InfraShutdown, "ps:scale|scale +web=0|worker=0", "Shut down: dynos", DOWN, ["ps:scale web=0", "ps:scale web=2"]),
    ]),
    tool("firebase firebase-tools", &[
        row(DbDrop, "firestore:delete|database:remove|database:set|firestore:databases:delete", "Delete: Firebase data", GONE, ["firestore:delete users", "firestore:indexes"]),
        row(InfraDelete, "*:delete|hosting:disable", "Delete", GONE, ["functions:delete api", "functions:list"]),
    ]),
    tool("netlify netlify-cli ntl", &[
        row(InfraDelete, "*:delete", "Delete", GONE, ["sites:delete shop", "sites:list"])]),
    tool("vercel vc", &[
        row(InfraDelete, ".. remove|rm", "Delete", GONE, ["remove shop", "ls shop"])]),
    tool("gh glab", &[
        row(InfraDelete, "* delete|delete-asset !cache|alias|label|extension|run", "Delete", GONE, ["repo delete acme/shop", "cache delete --all"]),
        row(InfraDelete, "api +-XDELETE|-X=DELETE|--method=DELETE !*/labels/*|*/reactions/*|*/assignees|*/requested_reviewers", "Delete", GONE, ["api -X DELETE repos/a/b", "api -X DELETE repos/a/b/issues/4/labels/bug"]),
        row(GitForcePush, "api +force=true +*/git/refs/*", "Force-push", "commits that are only on the remote are lost", ["api repos/a/b/git/refs/heads/main -F force=true", "api repos/a/b/git/refs/heads/main"]),
        row(InfraShutdown, "repo archive", "Archive: repository", "it becomes read-only for everyone", ["repo archive acme/shop", "repo view acme/shop"]),
    ]),
    tool("vault bao", &[
        row(InfraDelete, ".. delete|destroy|disable", "Delete: secret", GONE, ["kv destroy app/db", "kv list app"])]),
    tool("nomad", &[
        row(InfraShutdown, ".. stop", "Stop", DOWN, ["job stop shop", "job status shop"])]),
    tool("virsh", &[
        row(InfraDelete, "undefine|destroy|vol-delete", "Destroy: machine", GONE, ["undefine web", "list --all"])]),
    tool("argocd flux", &[
        row(InfraApply, ".. sync|rollback|uninstall", "Apply", CHANGES, ["app sync shop", "app diff shop"])]),
    // Whatever these manage is somebody's live resource, and they all spell the verbs alike.
    tool("gcloud az doctl hcloud linode-cli vultr-cli scw oci ibmcloud aliyun openstack civo exo eksctl kops fly flyctl \
          railway render koyeb supabase neon neonctl pscale turso wrangler cf argocd flux velero databricks snow \
          confluent temporal vagrant multipass lxc incus eb upstash modal ployz", &[
        row(InfraDelete, ".. delete|destroy|purge|terminate|delete-* !config|configurations|alias|extension|--local", "Delete", GONE, ["instances delete web", "instances list"]),
        row(InfraShutdown, ".. stop|deallocate|poweroff|power-off|shutdown|suspend +instances|vm|server|droplet-action|machine|machines|webapp|@prod", "Stop", DOWN, ["instances stop web", "instances start web"]),
    ]),
];
