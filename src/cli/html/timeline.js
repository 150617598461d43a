/* global byId, row, swatch, count, bareName, colour, OUTCOMES, unpackSteps */
/* exported showTimeline */
"use strict";

const FEWEST_VISIBLE = 8;
const LISTED_AROUND = 4;
const LANE_LABEL_WIDTH = 22;

/* A context in CSS pixels, cleared. */
function painter(canvas) {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    return context;
}

class Timeline {
    constructor(steps, names, runCount) {
        Object.assign(this, {steps, names, runCount});
        this.runs = steps.runs.slice(0, runCount);
        this.visible = Math.min(steps.count, 1 + 2 * Math.ceil(byId("detail").clientWidth / 200));
        this.choose(steps.marked || 0);
    }

    choose(step, centre = true) {
        this.chosen = Math.max(0, Math.min(this.steps.count - 1, Math.floor(step)));
        this.list();
        this.scrollTo(centre ? this.chosen + 0.5 - this.visible / 2 : this.left);
    }

    scrollTo(left) {
        this.left = Math.max(0, Math.min(this.steps.count - this.visible, left));
        this.draw();
    }

    zoom(factor, around = this.chosen + 0.5) {
        const share = Math.max(0, Math.min(1, (around - this.left) / this.visible));
        this.visible = Math.min(this.steps.count, Math.max(FEWEST_VISIBLE, this.visible * factor));
        this.scrollTo(around - share * this.visible);
    }

    seekUnequal(direction) {
        let step = this.chosen + direction;
        while (OUTCOMES[this.steps.outcomes[step]]?.weight <= 0)
            step += direction;
        if (step >= 0 && step < this.steps.count)
            this.choose(step);
    }

    /* Calls `paint` for each step, or for each pixel with the heaviest of its steps. */
    eachColumn(left, visible, width, paint) {
        const {outcomes} = this.steps;
        const stride = Math.max(1, Math.floor(visible / width));
        const end = Math.min(this.steps.count, Math.ceil(left + visible));
        for (let first = Math.floor(left); first < end; first += stride) {
            let step = first;
            for (let other = first + 1; other < Math.min(first + stride, end); other++) {
                if (OUTCOMES[outcomes[other]].weight > OUTCOMES[outcomes[step]].weight)
                    step = other;
            }
            paint(step, (first - left) / visible * width, stride / visible * width);
        }
    }

    drawMark(context, x, bottom) {
        context.fillStyle = colour("different");
        context.fill(new Path2D(`M${x - 6} 0h12l-6 9z`));
        context.fillRect(x - 0.5, 8, 1, bottom - 8);
    }

    drawOverview(fills) {
        const context = painter(byId("overview"));
        const width = byId("overview").clientWidth, scale = width / this.steps.count;
        this.eachColumn(0, this.steps.count, width, (step, x, size) => {
            context.fillStyle = fills[this.steps.outcomes[step]];
            context.fillRect(x, 13, size + 1, 16);
        });
        context.strokeStyle = colour("ink");
        context.lineWidth = 1.5;
        context.strokeRect(this.left * scale, 10.5, Math.max(2, this.visible * scale), 21);
        if (this.steps.marked !== undefined)
            this.drawMark(context, (this.steps.marked + 0.5) * scale, 10);
    }

    drawStep(context, run, step, x, size, top) {
        const name = run.names[step];
        if (!name)
            return;
        /* Blues and violets, since green and red stand for outcomes. */
        context.fillStyle = `hsl(${185 + name * 42 % 110}, ${run.launches[step] ? 50 : 0}%, ${78 + name % 3 * 5}%)`;
        context.fillRect(x, top, size > 4 ? size - 1 : size + 1, 40);
        if (size < 28)
            return;
        context.save();
        context.clip(new Path2D(`M${x} ${top}h${size - 3}v40H${x}z`));
        context.fillStyle = "#1b1f24";
        context.fillText(bareName(this.names[name - 1][0]), x + 3, top + 12);
        context.fillText(run.launches[step] ? count(run.launches[step]) : "", x + 3, top + 29);
        context.restore();
    }

    drawDetail(fills) {
        const context = painter(byId("detail")), tops = [20, 82];
        const width = byId("detail").clientWidth - LANE_LABEL_WIDTH;
        const middleOf = (step) => (step + 0.5 - this.left) / this.visible * width;
        context.fillStyle = colour("ink");
        if (this.runCount === 2)
            tops.forEach((top, side) => context.fillText("AB"[side], 2, top + 20));
        context.translate(LANE_LABEL_WIDTH, 0);
        context.clip(new Path2D(`M0 0h${width}v200H0z`));
        this.eachColumn(this.left, this.visible, width, (step, x, size) => {
            this.runs.forEach((run, side) => this.drawStep(context, run, step, x, size, tops[side]));
            context.fillStyle = fills[this.steps.outcomes[step]];
            if (this.runCount === 2)
                context.fillRect(x, 64, size > 4 ? size - 1 : size + 1, 14);
        });
        const size = Math.max(3, width / this.visible);
        context.strokeStyle = colour("ink");
        context.lineWidth = 1.5;
        context.strokeRect(middleOf(this.chosen) - size / 2, 18, size - 1, tops[this.runCount - 1] + 24);
        if (this.steps.marked !== undefined)
            this.drawMark(context, middleOf(this.steps.marked), 18);
    }

    draw() {
        const fills = OUTCOMES.map((outcome) => colour(this.runCount === 2 ? outcome.colour : "rule"));
        this.drawOverview(fills);
        this.drawDetail(fills);
    }

    listedRow(step) {
        const [a, b] = this.runs.map((run) => [
            run.launches[step] ? count(run.launches[step]) : "",
            run.names[step] ? this.names[run.names[step] - 1][0] : "",
        ]);
        const outcome = OUTCOMES[this.steps.outcomes[step]];
        const line = row("td", b ? [...a, swatch(colour(outcome.colour), outcome.label), ...b] : a);
        line.classList.toggle("chosen", step === this.chosen);
        line.classList.toggle("marked", step === this.steps.marked);
        line.onclick = () => this.choose(step);
        return line;
    }

    list() {
        const shown = Math.min(this.steps.count, 2 * LISTED_AROUND + 1);
        const first = Math.max(0, Math.min(this.steps.count - shown, this.chosen - LISTED_AROUND));
        byId("steps").replaceChildren(
            row("th", this.runCount === 2 ? ["Launch", "A", "", "Launch", "B"] : ["Launch", "Operation"]),
            ...Array.from({length: shown}, (_, i) => this.listedRow(first + i)));
        const names = new Set(this.runs.map((run) => this.names[run.names[this.chosen] - 1]));
        byId("whole-name").textContent = [...names].filter((name) => name && name[0] !== name[1])
            .map((name) => name[1]).join("\n");
    }

    listen() {
        const detail = byId("detail"), overview = byId("overview");
        const stepsIn = (pixels) => pixels / (detail.clientWidth - LANE_LABEL_WIDTH) * this.visible;
        const stepAt = (event) => this.left + stepsIn(event.offsetX - LANE_LABEL_WIDTH);
        let pressedAt = 0;
        overview.onpointerdown = overview.onpointermove = (event) => event.buttons &&
            this.choose(event.offsetX / overview.clientWidth * this.steps.count);
        detail.onpointerdown = (event) => pressedAt = event.clientX;
        detail.onpointermove = (event) => event.buttons && this.scrollTo(this.left - stepsIn(event.movementX));
        detail.onclick = (event) => Math.abs(event.clientX - pressedAt) > 3 || this.choose(stepAt(event), false);
        detail.onwheel = (event) => {
            if (!event.ctrlKey)
                return;
            event.preventDefault();
            this.zoom(1.25 ** Math.sign(event.deltaY), stepAt(event));
        };
        detail.onkeydown = (event) => {
            const direction = {ArrowLeft: -1, ArrowRight: 1}[event.key];
            if (direction)
                this.choose(this.chosen + direction);
        };
        byId("go-marked").onclick = () => this.choose(this.steps.marked);
        byId("go-previous").onclick = () => this.seekUnequal(-1);
        byId("go-next").onclick = () => this.seekUnequal(1);
        byId("zoom-in").onclick = () => this.zoom(1 / 4);
        byId("zoom-out").onclick = () => this.zoom(4);
        addEventListener("resize", () => this.draw());
    }
}

async function showTimeline({timeline, names, kind}) {
    const steps = await unpackSteps(timeline), compared = kind === "diff";
    byId("timeline").hidden = false;
    byId("timeline").classList.toggle("single", !compared);
    byId("timeline-note").textContent =
        `${count(timeline.count)}${timeline.total > timeline.count ? ` of ${count(timeline.total)}` : ""} ` +
        `${timeline.total === 1 ? "operation" : "launches, copies and sets"}${compared ? ", aligned between the runs" : ""}. ` +
        "Click to choose, drag to move, Ctrl and scroll to zoom.";
    byId("go-marked").hidden = steps.marked === undefined;
    byId("go-previous").hidden = byId("go-next").hidden = !compared;
    if (compared) {
        const totals = OUTCOMES.map(() => 0);
        steps.outcomes.forEach((outcome) => totals[outcome]++);
        byId("outcomes").append(...OUTCOMES.flatMap((outcome, i) =>
            totals[i] ? [swatch(colour(outcome.colour), `${count(totals[i])} ${outcome.label}`)] : []));
    } else {
        byId("go-marked").textContent = "The finding";
    }
    new Timeline(steps, names, compared ? 2 : 1).listen();
}
