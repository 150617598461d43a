/* global byId, make, row, count, figure */
/* exported showFindings, whereabouts, operationName, sourceLine */
"use strict";

const FATES = {
    reached_host: ["may reach the host", "reaches the host"],
    live: ["may stay in memory", "stays in memory"],
    discarded: ["is discarded", "is discarded"],
    intended: ["is intended", "is intended"],
};

const PHASES = {forward: "forward pass", backward: "backward pass", optimizer: "optimizer"};

function whereabouts({context: {step, phase, module} = {}, range}) {
    return [step && `step ${count(step)}`, PHASES[phase], module || range].filter(Boolean).join(", ");
}

function sourceLine({context: {file, line} = {}}) {
    return file ? file.split("/").pop() + (line ? `:${line}` : "") : "";
}

const operationName = ({launch, type}) => launch ? `launch ${count(launch)}` : type.replace("_", " ");

function bufferName({argument, name, tensor, element_type: type, shape}) {
    const place = argument === undefined ? name : `argument ${argument}${name ? ` (${name})` : ""}`;
    return [tensor, place, type && type + (shape ? `[${shape.join(", ")}]` : "")].filter(Boolean).join(", ");
}

function nanSentence(finding) {
    const given = {infinity: " from infinities", unset: " from memory that nothing had set"}[finding.operand?.holds];
    const {first_launch: first, last_launch: last} = finding.window || {};
    const writer = first < last ? `One of launches ${count(first)} to ${count(last)}`
        : finding.context?.operator || finding.kernel || `A ${operationName(finding)}`;
    const doubts = [finding.confidence !== "certain" && `That these are floats is ${finding.confidence}.`,
        finding.shows_late && "The NaNs show only later, so it may have been handed them.",
        finding.over_nan_bits && "Those bytes were NaNs before it ran."];
    return [`${writer} wrote ${count(finding.count)} ${finding.count === 1 ? "NaN" : "NaNs"}${given || ""}.`,
        `The NaN ${FATES[finding.fate][Number(finding.fate_certain)]}.`, ...doubts].filter(Boolean).join(" ");
}

function sentence(kind, finding) {
    if (kind === "nan")
        return nanSentence(finding);
    if (kind === "fault")
        return `The device failed${finding.fault ? `: ${finding.fault}` : "."}`;
    if (kind === "drift" && !finding.summary)
        return `The error is ${figure(finding.input_error)} in its inputs, and ${figure(finding.error)} in its output.`;
    return finding.summary.trim().replace(/ +/g, " ");
}

const operation = (op) => [op.kernel, operationName(op)].filter(Boolean).join(", ");

function arrival({reaches_host: reaches, arrival: context = {}}) {
    if (reaches === undefined)
        return "";
    const place = [context.step && `in step ${count(context.step)}`, sourceLine({context})].filter(Boolean).join(", at ");
    return reaches ? `receives the difference${place && ` ${place}`}` : "was not seen to receive the difference";
}

function findingCard(kind, finding) {
    const {operator, library_call: call} = finding.context || {};
    const facts = [
        ["Where", whereabouts(finding)],
        ["Operator", [operator, call].filter(Boolean).join(", through ")],
        ["Line", sourceLine(finding)],
        [finding.kernel ? "Kernel" : "Operation", operation(finding)],
        ["In B", kind === "drift" && finding.in_b && [whereabouts(finding.in_b), operation(finding.in_b)]
            .filter(Boolean).join(": ")],
        ["Buffer", bufferName(finding.buffer || finding)],
        ["With", finding.with && [whereabouts(finding.with), operation(finding.with)].filter(Boolean).join(": ")],
        ["Seen", kind === "audit" && finding.count > 1 && `${count(finding.count)} times`],
        ["The host", arrival(finding)],
        ["Advice", finding.advice],
    ];
    const doubt = finding.certain === false ? make("span", "doubt", "Not certain") : "";
    return [make("p", "sentence", doubt, sentence(kind, finding)),
        make("dl", "", ...facts.flatMap(([name, fact]) => fact ? [make("dt", "", name), make("dd", "", fact)] : []))];
}

/* Gives a function that shows one of them. */
function showFindings({kind, findings, finding_count: total, reason}) {
    if (!findings.length)
        return () => {};
    byId("finding").hidden = false;
    byId("findings").hidden = findings.length < 2;
    byId("findings-title").textContent = `${total > findings.length ? `${count(findings.length)} of ` : "All "}` +
        `${count(total)} findings`;
    const lines = findings.map((finding) => row("td", [finding.check || finding.fate?.replace("_", " ") ||
        finding.cause || kind, whereabouts(finding), operation(finding)]));
    function choose(index) {
        byId("finding").replaceChildren(...findingCard(kind, findings[index]),
            make("p", "note", reason ? `Not all could be told: ${reason}.` : ""));
        lines.forEach((line, each) => line.classList.toggle("chosen", each === index));
    }
    function reveal(index) {
        choose(index);
        byId("finding").scrollIntoView({block: "nearest"});
    }
    lines.forEach((line, index) => {
        line.tabIndex = 0;
        line.onclick = () => reveal(index);
        line.onkeydown = (event) => event.key === "Enter" && reveal(index);
    });
    byId("finding-list").append(row("th", ["What", "Where", "Operation"]), ...lines);
    choose(0);
    return reveal;
}
