#!/usr/bin/env bash
# The steps of the GitHub Action. action.yml describes the variables.
set -euo pipefail

if [ -z "$COMMAND" ]; then
  # The action's own files say which release they belong to, whether a tag or a commit names them.
  version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
  name=$(echo "tracedrop-$RUNNER_OS-$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]')
  gh release download "v$version" --repo "$ACTION_REPOSITORY" --pattern "$name.tar.gz" --dir "$RUNNER_TEMP" --clobber
  (cd "$RUNNER_TEMP" && tar -xzf "$name.tar.gz")
  COMMAND="$RUNNER_TEMP/$name/tracedrop"
fi

options=(--format markdown)
[ -z "$FAIL_ABOVE" ] || options+=("--fail-above=$FAIL_ABOVE")
[ -z "$KEEP" ] || options+=("--keep=$KEEP")
case "$FOLDERS" in
  "") ;;
  runs | one-run) options+=("--$FOLDERS") ;;
  *) echo "::error::The input folders must be runs or one-run." && exit 2 ;;
esac

status=0
messages="$RUNNER_TEMP/tracedrop-messages.txt"
"$COMMAND" compare "${options[@]}" -- "$BEFORE" "$AFTER" >> "$GITHUB_STEP_SUMMARY" 2> "$messages" || status=$?
echo "status=$status" >> "$GITHUB_OUTPUT"

# The messages quote names from the traces. Indenting keeps them text in the summary, and escaping does so in the log.
if [ -s "$messages" ]; then
  { echo && sed 's/^/    /' "$messages"; } >> "$GITHUB_STEP_SUMMARY"
  level=$([ "$status" = 0 ] && echo warning || echo error)
  sed -e 's/%/%25/g' -e "s/^/::$level::/" "$messages"
fi
exit "$status"
