import assert from "node:assert/strict";
import { isSecretName } from "../../lib/base/paths.ts";

const names = (text) => text.trim().split(/\s+/);

Deno.test("credential files are known by name, and their templates and namesakes are not", () => {
  const secret = names(`.env .ENV .env.local .env.production.local .env-prod .env_ci .envrc prod.env
    .env~ .env.bak .env.swp prod.env.old .env.example.local .dev.vars .dev.vars.staging
    terraform.tfstate terraform.tfstate.backup prod.auto.tfvars example.tfstate example.com.key
    example.pem id_rsa id_rsa.bak AuthKey_1.p8 .netrc client_secret_1.json service-account.json
    kubeconfig .ssh`);
  const open = names(
    `.env.example .env.sample .env.template .env.dist .env.local.example example.env
    prod.env.example .dev.vars.example terraform.tfvars.example credentials.sample.json
    .environment.ts .envoy.yaml env.ts vite-env.d.ts .env.d.ts environment.yml id_rsa.pub main.tf
    keys.ts credentials.ts secrets.py`,
  );
  assert.deepEqual(secret.filter((name) => !isSecretName(name)), []);
  assert.deepEqual(open.filter(isSecretName), []);
});
