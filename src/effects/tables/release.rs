//! Package registries and deployments: what goes out to other people.

use super::{Tool, row, tool};
use crate::model::EffectId::{InfraDelete, ReleaseDeploy, ReleasePublish};

const PUBLISHED: &str = "others can install it at once, and the version cannot be used again";
const WITHDRAWN: &str = "installs that depend on it break";
const PUSHED: &str = "whoever pulls that tag gets it";
const LIVE: &str = "it replaces what users are being served";
const PUBLIC: &str = "what has been seen cannot be taken back";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("npm pnpm yarn bun", &[
        row(ReleasePublish, "publish !@local", "Publish: the package", PUBLISHED, ["publish --access public", "pack"]),
        row(ReleasePublish, "npm|run publish|release !@local", "Publish: the package", PUBLISHED, ["run release", "run build"]),
        row(ReleasePublish, "unpublish|deprecate", "Withdraw", WITHDRAWN, ["unpublish shop@1.0.0", "view shop@1.0.0"]),
        row(ReleasePublish, "dist-tag add|rm", "Retag", PUSHED, ["dist-tag add shop@2.0.0 latest", "dist-tag ls"]),
        row(ReleaseDeploy, "run deploy|deploy:* !*:check|*:dry*|*:preview|*:local|*:test", "Deploy: the project", LIVE, ["run deploy:prod", "run deploy:check"]),
    ]),
    tool("yarn", &[row(ReleaseDeploy, "deploy|deploy:*", "Deploy: the project", LIVE, ["deploy", "add deploy"])]),
    tool("make just task", &[
        row(ReleaseDeploy, ".. deploy|deploy[-_:]prod*|deploy[-_:]staging !-n", "Deploy: the project", LIVE, ["deploy", "-n deploy"]),
        row(ReleasePublish, ".. publish !-n", "Publish: the project", PUBLISHED, ["publish", "release"]),
        row(InfraDelete, ".. destroy|destroy[-_:]*|nuke !-n", "Destroy: what the project runs on", "the target's name says so", ["destroy", "clean"]),
    ]),
    tool("cargo", &[
        row(ReleasePublish, "publish !-n", "Publish: the crate", PUBLISHED, ["publish", "package"]),
        row(ReleasePublish, "release +--execute|-x", "Publish: the crate", PUBLISHED, ["release patch --execute", "release patch"]),
        row(ReleasePublish, "yank !--undo", "Withdraw", WITHDRAWN, ["yank shop@1.0.0", "yank --undo shop@1.0.0"]),
    ]),
    tool("uv poetry pdm hatch flit rye maturin lerna changeset jsr deno vsce ovsx wasm-pack expo cabal", &[
        row(ReleasePublish, "publish|upload", "Publish: the package", PUBLISHED, ["publish", "build"]),
    ]),
    tool("twine", &[row(ReleasePublish, "upload !@local", "Publish", PUBLISHED, ["upload dist/a.whl", "check dist/a.whl"])]),
    tool("setup.py", &[row(ReleasePublish, ".. upload", "Publish: the package", PUBLISHED, ["sdist upload", "sdist"])]),
    tool("gem nuget choco", &[
        row(ReleasePublish, "push", "Publish", PUBLISHED, ["push shop.gem", "build shop.gemspec"]),
        row(ReleasePublish, "yank|delete", "Withdraw", WITHDRAWN, ["yank shop", "list shop"]),
    ]),
    tool("rake", &[row(ReleasePublish, "release", "Publish: the gem", PUBLISHED, ["release", "build"])]),
    tool("dotnet", &[row(ReleasePublish, "nuget push", "Publish", PUBLISHED, ["nuget push shop.nupkg", "publish -c Release"])]),
    tool("mvn mvnw", &[row(ReleasePublish, ".. deploy|release:perform", "Publish: the artifacts", PUBLISHED, ["clean deploy", "clean install"])]),
    tool("gradle gradlew sbt", &[
        row(ReleasePublish, ".. publish|*:publish|publishSigned|publishPlugins|publish*ToMavenCentral*|publishToSonatype", "Publish: the artifacts", PUBLISHED, ["build publish", "publishToMavenLocal"]),
    ]),
    tool("mix", &[row(ReleasePublish, "hex.publish", "Publish: the package", PUBLISHED, ["hex.publish", "hex.build"])]),
    tool("dart flutter", &[row(ReleasePublish, "pub publish !-n", "Publish: the package", PUBLISHED, ["pub publish", "pub get"])]),
    tool("pod", &[row(ReleasePublish, "trunk push", "Publish", PUBLISHED, ["trunk push Shop.podspec", "install"])]),
    tool("goreleaser", &[row(ReleasePublish, "release !--snapshot|--skip", "Publish: a release", PUBLISHED, ["release --clean", "release --snapshot"])]),
    tool("semantic-release release-it np", &[row(ReleasePublish, "!-d|--noop|--version", "Publish: a release", PUBLISHED, ["--ci", "-d"])]),
    tool("docker podman nerdctl buildah helm oras crane", &[
        row(ReleasePublish, "push !@local", "Push: image", PUSHED, ["push acme/shop:1", "push localhost:5000/shop"]),
        row(ReleasePublish, "image|compose|manifest push !@local", "Push: image", PUSHED, ["image push acme/shop:1", "image ls"]),
        row(ReleasePublish, ".. build|bake +--push !@local", "Push: image", PUSHED, ["buildx build --push .", "buildx build --load ."]),
    ]),
    tool("hf huggingface-cli", &[row(ReleasePublish, "upload", "Publish", PUBLIC, ["upload acme/model", "download acme/model"])]),
    tool("gh glab", &[
        row(ReleasePublish, "release create !--draft|-d", "Publish: release", PUBLISHED, ["release create v1", "release create v1 --draft"]),
        row(ReleasePublish, "gist create +--public|-p", "Publish: a gist of", PUBLIC, ["gist create --public a.md", "gist list --public"]),
        row(ReleasePublish, "repo edit +--visibility=public", "Publish: the repository", PUBLIC, ["repo edit --visibility public", "repo edit --description x"]),
        row(ReleasePublish, "repo create +--public +--push", "Publish: repository", PUBLIC, ["repo create shop --public --push", "repo create shop --private --push"]),
        row(ReleaseDeploy, "workflow run +*deploy*|*release*|@prod", "Start: workflow", LIVE, ["workflow run deploy.yml", "workflow run test.yml"]),
    ]),

    tool("vercel vc", &[
        row(ReleaseDeploy, "promote|rollback !status", "Deploy: to production", LIVE, ["promote dpl_1", "inspect dpl_1"]),
        row(ReleaseDeploy, "+--prod|--target=production !ls|list|build|pull|logs|env|inspect", "Deploy: to production", LIVE, ["--prod", "build --prod"]),
    ]),
    tool("netlify netlify-cli ntl", &[row(ReleaseDeploy, "deploy +--prod|-p", "Deploy: to production", LIVE, ["deploy --prod", "deploy"])]),
    tool("fly flyctl firebase firebase-tools wrangler cdk aws-cdk cdktf sam serverless sls sst kamal eb azd modal convex mina dep", &[
        row(ReleaseDeploy, "deploy|publish|rollback|redeploy !--build-only", "Deploy: the project", LIVE, ["deploy", "status"]),
    ]),
    tool("wrangler supabase gcloud az cap docker", &[
        row(ReleaseDeploy, "pages|versions|functions|app|run|webapp|stack|production|staging deploy", "Deploy", LIVE, ["functions deploy api", "functions list"]),
    ]),
    tool("railway", &[row(ReleaseDeploy, "up|redeploy", "Deploy: the project", LIVE, ["up", "logs"])]),
    tool("heroku", &[row(ReleaseDeploy, "container:release|rollback|releases:rollback|pipelines:promote", "Deploy: app", LIVE, ["rollback", "releases"])]),
    tool("aws", &[row(ReleaseDeploy, "lambda|ecs update-function-code|update-service !@local", "Deploy", LIVE, ["lambda update-function-code", "lambda get-function"])]),
    tool("supabase", &[row(ReleaseDeploy, "db push !--local", "Deploy: migrations to the linked database", LIVE, ["db push", "db push --local"])]),
    tool("eas eas-cli fastlane", &[row(ReleaseDeploy, ".. submit|update|deliver|release|supply", "Ship: the app", LIVE, ["submit", "build"])]),
    tool("gh-pages", &[row(ReleaseDeploy, "!-n|--no-push", "Deploy: the site", LIVE, ["-d dist", "-d dist --no-push"])]),
    tool("shopify", &[row(ReleaseDeploy, "theme push|publish +--live|--allow-live|publish", "Deploy: the live theme", LIVE, ["theme push --live", "theme push --unpublished"])]),
    tool("mkdocs", &[row(ReleaseDeploy, "gh-deploy", "Deploy: the site", LIVE, ["gh-deploy", "build"])]),
];
