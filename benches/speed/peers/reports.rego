# The two reports alone: conftest has no view of the change.
package main

cases := [case | some suite in input.testsuites.testsuite; some case in suite.testcase]

deny contains "a test failed" if {
	some case in cases
	case.failure
}

deny contains "a critical finding" if {
	some finding in input.vulnerabilities
	finding.severity == "Critical"
}

warn contains sprintf("%d tests", [count(cases)]) if input.testsuites

warn contains sprintf("%d findings", [count(input.vulnerabilities)]) if input.vulnerabilities
