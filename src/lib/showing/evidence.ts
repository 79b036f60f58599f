// How the server, the terminal and the console all read a review's evidence.

/** The runs with the old tests, and with the old check, put back. */
interface Restored {
  old_tests: string;
  old_check: string;
}

/** Whether the check would fail, had the change left the tests and the check itself alone. */
export function restsOnChangedTests({ old_tests, old_check }: Restored): boolean {
  return old_tests === "fail_with_change" || old_check === "fail_with_change";
}

/** Whether the change has touched them, and no run has shown what that did. */
export function leavesDoubt({ old_tests, old_check }: Restored): boolean {
  return old_tests === "unknown" || old_check === "unknown";
}
