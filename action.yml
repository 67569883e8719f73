name: tracedrop compare
description: Compares two sets of traces, writes the comparison to the job summary, and fails on a regression.

inputs:
  before:
    description: The baseline. It is a trace, a saved JSON report, or a folder of either.
    required: true
  after:
    description: The traces to compare with the baseline.
    required: true
  fail-above:
    description: The growth that fails the job, such as 5%. An empty value only writes the summary.
    default: 5%
  keep:
    description: Gates only on the spans whose name has this text, or matches this /regular expression/.
    default: ""
  folders:
    description: How to read a folder, which is runs or one-run. By default the content decides.
    default: ""
  command:
    description: The path of a tracedrop command to use. By default the action downloads the command of its own release.
    default: ""

outputs:
  status:
    description: The command's exit status. It is 0 if the runs pass, 3 for a regression, and 1 if they cannot be judged.
    value: ${{ steps.compare.outputs.status }}

runs:
  using: composite
  steps:
    - id: compare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/compare.sh"
      # Inputs reach the script as variables, so that no input is ever read as shell code.
      env:
        BEFORE: ${{ inputs.before }}
        AFTER: ${{ inputs.after }}
        FAIL_ABOVE: ${{ inputs.fail-above }}
        KEEP: ${{ inputs.keep }}
        FOLDERS: ${{ inputs.folders }}
        COMMAND: ${{ inputs.command }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
