// The report's data, and questions about it.

const report = JSON.parse(document.getElementById("report").textContent);
const packedCases = document.querySelectorAll("script.cases");
const unpacked = new Map();

const FAILURES = ["fail", "crash", "timeout", "flaky"];
const OUTCOMES = [...FAILURES, "pass", "claimed", "skip"];
const STANDINGS = {
  verified: { mark: "✓", name: "verified" },
  partial: { mark: "◐", name: "partly supported" },
  failing: { mark: "✕", name: "failing" },
  claimed: { mark: "◇", name: "claimed, not run" },
  unsupported: { mark: "–", name: "unsupported" },
};

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const total = (counts) => sum(Object.values(counts));
const failures = (counts) => sum(FAILURES.map((outcome) => counts[outcome] ?? 0));
const number = (value) => value.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The counts of several cells or groups together. */
function addCounts(list) {
  const counts = {};
  for (const [outcome, count] of list.flatMap(Object.entries)) {
    counts[outcome] = (counts[outcome] ?? 0) + count;
  }
  return counts;
}

const countsOf = (groups) => addCounts(groups.map((group) => ({ [group.outcome]: group.count })));

/** The standing of any set of cases, by the rule that the matrix was made with. */
function standingOf(counts) {
  if (failures(counts)) return "failing";
  if (counts.pass) return counts.pass === total(counts) ? "verified" : "partial";
  return counts.claimed ? "claimed" : "unsupported";
}

/** The ids and the groups of cases of the op at `index`. */
function casesOf(index) {
  if (!unpacked.has(index)) {
    const text = atob(packedCases[index].textContent);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(index, new Response(stream).json());
  }
  return unpacked.get(index);
}

/** A test for text that holds every word of `query`, in any letter case. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** The groups of one op on one device, cut down to the cases that match `query`. */
function matchingGroups(cases, op, device, query) {
  const groups = cases.groups[device];
  if (!query.trim()) return groups;
  const matches = matcher(query);
  return groups.flatMap((group) => {
    const shared = [op, group.outcome, group.types, ...group.layouts, group.reason].join(" ");
    if (matches(shared)) return [group];
    const found = group.cases.filter(([id]) => matches(`${shared} ${cases.ids[id]}`));
    return found.length ? [{ ...group, cases: found, count: found.length }] : [];
  });
}
