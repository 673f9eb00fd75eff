//! Turns verdicts and receipts into text, Markdown, HTML and SARIF. All escaping is here.
