name: kern
description: Show what a change does, prove contracts, run the tests that can fail, and say what was measured.
branding: {icon: check-square, color: purple}

inputs:
  contract:
    description: Files, folders or globs to prove, one on each line. With none, the project is gated.
  on-inconclusive:
    description: What to do when kern could not verify something and the change is not the cause, warn or fail.
    default: warn
  working-directory:
    description: The project's folder.
    default: .
  python:
    description: The interpreter or virtual environment that runs the project's tests.
    default: python3
  base:
    description: The commit or branch to compare with. By default, the pull request's or merge group's base.
  timeout:
    description: Seconds for each claim or test.
  memory:
    description: Megabytes for each process.
  jobs:
    description: Contracts, and pytest processes, at once.
  keep-ledger:
    description: Whether to keep the ledger in GitHub's cache, so that a re-run remembers a failure.
    default: "true"
  unconfined:
    description: Whether to run experiments with no confinement, on a throwaway runner.
    default: "false"
  check-name:
    description: The name of the check run.
    default: kern verdict
  token:
    description: Fetches the base, reads the reviews and posts the check run.
    default: ${{ github.token }}

outputs:
  verdict:
    description: T, F, N or B. Empty after a wrong call or an ill-formed contract.
    value: ${{ steps.publish.outputs.verdict }}
  conclusion:
    description: success, failure or neutral.
    value: ${{ steps.publish.outputs.conclusion }}
  counts:
    description: Observations by outcome, as a JSON object.
    value: ${{ steps.publish.outputs.counts }}
  reports:
    description: The folder that holds the reports.
    value: ${{ steps.publish.outputs.reports }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.publish.outputs.json }}
  sarif:
    description: The path of the SARIF report. Empty if it should not go to code scanning.
    value: ${{ steps.publish.outputs.sarif }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.publish.outputs.junit }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.publish.outputs.markdown }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.publish.outputs.html }}

# Python's -I keeps the workspace, PYTHONPATH and the user's packages off the import path.
runs:
  using: composite
  steps:
    - id: install
      name: Install kern
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/kern/frontends/github/install.sh"

    - id: prepare
      name: Read the inputs, the base and the reviews
      shell: bash
      env:
        KERN_ACTION_OWN_PYTHON: ${{ steps.install.outputs.python }}
        KERN_ACTION_STATE: ${{ steps.install.outputs.state }}
        KERN_ACTION_CONTRACT: ${{ inputs.contract }}
        KERN_ACTION_ON_INCONCLUSIVE: ${{ inputs.on-inconclusive }}
        KERN_ACTION_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        KERN_ACTION_PYTHON: ${{ inputs.python }}
        KERN_ACTION_BASE: ${{ inputs.base }}
        KERN_ACTION_TIMEOUT: ${{ inputs.timeout }}
        KERN_ACTION_MEMORY: ${{ inputs.memory }}
        KERN_ACTION_JOBS: ${{ inputs.jobs }}
        KERN_ACTION_UNCONFINED: ${{ inputs.unconfined }}
        KERN_ACTION_KEEP_LEDGER: ${{ inputs.keep-ledger }}
        KERN_ACTION_CHECK_NAME: ${{ inputs.check-name }}
        KERN_ACTION_MATRIX: ${{ toJSON(matrix) }}
        KERN_ACTION_TOKEN: ${{ inputs.token }}
      run: exec "$KERN_ACTION_OWN_PYTHON" -I -m kern.frontends.github prepare "$KERN_ACTION_STATE"

    # If this fails on a re-run, the next step reports N.
    - name: Restore the ledger
      if: steps.prepare.outputs.key
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.path }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: |
          ${{ steps.prepare.outputs.this-run }}
          ${{ steps.prepare.outputs.any-run }}

    # No token here, and exec leaves no shell behind. If this step dies, the last one reports N.
    - name: Measure
      shell: bash
      continue-on-error: true
      env:
        KERN_ACTION_OWN_PYTHON: ${{ steps.install.outputs.python }}
        KERN_ACTION_STATE: ${{ steps.install.outputs.state }}
      run: exec "$KERN_ACTION_OWN_PYTHON" -I -m kern.frontends.github isolate "$KERN_ACTION_STATE"

    - id: pack
      name: Pack the ledger
      if: always() && steps.prepare.outputs.key
      shell: bash
      continue-on-error: true
      env:
        KERN_ACTION_OWN_PYTHON: ${{ steps.install.outputs.python }}
        KERN_ACTION_STATE: ${{ steps.install.outputs.state }}
      run: exec "$KERN_ACTION_OWN_PYTHON" -I -m kern.frontends.github pack "$KERN_ACTION_STATE"

    - name: Save the ledger
      if: always() && steps.pack.outputs.is-packed
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.path }}
        key: ${{ steps.prepare.outputs.key }}

    - id: publish
      name: Publish the verdict
      shell: bash
      env:
        KERN_ACTION_OWN_PYTHON: ${{ steps.install.outputs.python }}
        KERN_ACTION_STATE: ${{ steps.install.outputs.state }}
        KERN_ACTION_CHECK_NAME: ${{ inputs.check-name }}
        KERN_ACTION_TOKEN: ${{ inputs.token }}
      run: exec "$KERN_ACTION_OWN_PYTHON" -I -m kern.frontends.github publish "$KERN_ACTION_STATE"
