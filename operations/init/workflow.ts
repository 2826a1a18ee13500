import type { Files } from "./project";

/** It needs no account and no secret. */
export const PULL_REQUEST_WORKFLOW: Files = {
  ".github/workflows/vault-review.yml": `# Checks, tests and diffs each pull request, with no Snowflake account.
# Commit package-lock.json, and let package.json take pulumi-data-vault from a git URL, not from a folder of yours.
name: vault review
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: vault-review-\${{ github.ref }}
  cancel-in-progress: true
jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the pull request as merged, and the branch that it goes into
          persist-credentials: false
      - uses: actions/setup-node@v4
        with: {node-version: 22, cache: npm}
      - run: npm ci
      - name: Check the model
        run: npx --no-install dv check --stack prod
      - name: Run the scenarios
        if: hashFiles('scenarios/*') != ''
        run: npx --no-install dv test scenarios
      - name: Say what changes, and fail if up would refuse it
        run: npx --no-install dv diff --stack prod --base HEAD^1 --markdown | tee "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment on the pull request
        # A fork's token may not comment. Its diff is in the run's summary.
        if: \${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: \${{ github.token }}
          PULL_REQUEST: \${{ github.event.pull_request.html_url }}
        run: |
          if [ -s "$RUNNER_TEMP/diff.md" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
          fi
`,
};
