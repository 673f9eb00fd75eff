// @ts-check
// What a team would write in Danger for part of charter's job: scan the added lines, and read the
// two reports.
const fs = require("fs");

/** @type {RegExp[]} */
const SHAPES = [/\beval\s*\(/, /child_process/, /curl[^|]*\|\s*(ba)?sh/, /[A-Za-z0-9+/]{200,}/];

/** @returns {Promise<void>} */
async function judge() {
  /** @type {string[]} */
  const changed = [...danger.git.created_files, ...danger.git.modified_files];
  let added = 0;
  for (const file of changed) {
    const diff = await danger.git.structuredDiffForFile(file);
    for (const line of diff.chunks.flatMap((chunk) => chunk.changes)) {
      if (line.type !== "add") continue;
      added += 1;
      if (SHAPES.some((shape) => shape.test(line.content))) fail(`${file}: tripwire`);
    }
  }

  const junit = fs.readFileSync("junit.xml", "utf8");
  if (/<(failure|error)\b/.test(junit)) fail("a test failed");

  /** @type {{severity: string, location: {file: string}}[]} */
  const findings = JSON.parse(fs.readFileSync("gl-sast-report.json", "utf8")).vulnerabilities;
  const inDiff = new Set(changed);
  if (findings.some((found) => found.severity === "Critical" && inDiff.has(found.location.file))) {
    fail("a critical finding");
  }
  message(`${added} added, ${junit.match(/<testcase\b/g).length} tests, ${findings.length} findings`);
}

schedule(judge());
