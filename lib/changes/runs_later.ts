// Changes that are code for someone else to run, outside any sandbox, without anyone asking for it.
import { kindOf } from "../core/changes.ts";
import type { Content } from "./content.ts";

const BY_NAME: [RegExp, string][] = [
  [
    /(^|\/)(\.github\/(workflows|actions)|\.circleci|\.buildkite|\.ci|\.forgejo|\.gitea|\.woodpecker)\/|(^|\/)(\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|cloudbuild|action)\.ya?ml$|(^|\/)Jenkinsfile$/i,
    "CI runs it",
  ],
  [
    /(^|\/)(\.husky|\.githooks)\/|(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|\.gitattributes|\.gitmodules)$/i,
    "git or its hooks act on it",
  ],
  [
    /(^|\/)(\.vscode|\.idea|\.devcontainer|\.claude|\.cursor|\.codex|\.agents)\/|(^|\/)(\.mcp\.json|AGENTS\.md|CLAUDE\.md|\.?mise\.toml)$/i,
    "editors, shells or other agents act on it",
  ],
  [
    /(^|\/)((GNU)?makefile|justfile|Taskfile\.ya?ml|CMakeLists\.txt|(Docker|Container|Rake|Gem)file|(docker-)?compose\.ya?ml|setup\.(py|cfg)|pyproject\.toml|tox\.ini|noxfile\.py|conftest\.py|sitecustomize\.py|requirements[\w-]*\.txt|build\.rs|Cargo\.toml|\.cargo\/config(\.toml)?|go\.mod|pom\.xml|gradlew|mvnw|deno\.jsonc?|composer\.json|binding\.gyp|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|[^/]*\.(gradle(\.kts)?|pth|mk|config\.[cm]?[jt]s))$/i,
    "builds, installs or tests run it",
  ],
  [
    /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]*\.lock|go\.sum)$/i,
    "it decides which packages are installed",
  ],
];

/** What npm and its kin run or install, of a package.json. */
function activeParts(content: Content | undefined): Record<string, string> {
  try {
    const parts = Object.entries(JSON.parse(new TextDecoder().decode(content?.bytes)))
      .filter(([key]) => /^(scripts|bin|overrides|resolutions|pnpm)$|dependencies$/i.test(key));
    return Object.fromEntries(parts.map(([key, value]) => [key, JSON.stringify(value)]));
  } catch {
    return {};
  }
}

/** Why this change deserves a closer look than other code, if it does. */
export function whyRunsLater(path: string, before?: Content, after?: Content): string | undefined {
  if (/(^|\/)package\.json$/i.test(path)) {
    const [old, fresh] = [activeParts(before), activeParts(after)];
    const changed = Object.keys(fresh).filter((key) => fresh[key] !== old[key]);
    return changed.length ? `the package manager acts on its ${changed.join(" and ")}` : undefined;
  }
  const named = BY_NAME.find(([pattern]) => pattern.test(path))?.[1];
  return named ?? (after && kindOf(after.mode) === "executable" ? "it is executable" : undefined);
}
