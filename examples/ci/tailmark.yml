# Copy this file to .github/workflows/, and plan.toml to perf/. Tailmark's docs/ci.md explains both.
name: Tailmark

on: pull_request

permissions:
  contents: read

env:
  PLAN: perf/plan.toml
  # Tailmark is on no registry. Give the path of a copy, or git+https://HOST/OWNER/tailmark@COMMIT.
  SOURCE: ./tools/tailmark

jobs:
  latency:
    runs-on: ubuntu-latest # has Chrome
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - name: Check out the base branch beside it
        uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5 # only to build Tailmark
        with:
          node-version: 22
      - name: Install Tailmark
        id: install
        run: pip install "$SOURCE"

      - name: Hold the pull request to its budgets
        id: budgets
        run: |
          code=0
          tailmark run "$PLAN" --save results/report.json \
            --markdown results/run.md --junit results/run.xml --html results/run.html || code=$?
          if [ -f results/run.md ]; then cat results/run.md >> "$GITHUB_STEP_SUMMARY"; fi
          if [ "$code" = 3 ]; then
            echo "::error::Inconclusive: the budgets were not shown to be met. See the summary."
          fi
          exit "$code"

      # One job, so that both sides take turns on one machine. It runs even if a budget failed.
      - name: Compare it with the base branch
        id: compare
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          if [ ! -f "base/$PLAN" ]; then
            echo "::notice::The base branch has no $PLAN, so there is nothing to compare with."
            exit 0
          fi
          code=0
          tailmark compare "base/$PLAN" "$PLAN" \
            --markdown results/compare.md --junit results/compare.xml --html results/compare.html || code=$?
          if [ -f results/compare.md ]; then cat results/compare.md >> "$GITHUB_STEP_SUMMARY"; fi
          if [ "$code" = 3 ]; then
            echo "::warning::Inconclusive: these rounds could not have shown a regression."
            code=0 # remove this line to block the merge too
          fi
          exit "$code"

      - name: Keep the report, the JUnit files and the HTML
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tailmark
          path: results/
