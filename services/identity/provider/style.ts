// The look of the console, whose colours are in clients/console/styles/tokens.css and whose font the gateway serves.
export const STYLE = `
@font-face { font-family: Plex; font-weight: 100 700; font-display: swap; src: url(/fonts/ibm-plex-sans-latin-wght-normal.woff2); }
:root {
  color-scheme: light dark;
  --page: #f6f5f1; --card: #fff; --ink: #12262c; --quiet: #526367; --edge: #e1e0d9; --line: #839093;
  --accent: #0a6b66; --on-accent: #fff; --danger: #ab2a1e; --danger-wash: #fcebe7;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1518; --card: #142024; --ink: #e7efee; --quiet: #9db0b2; --edge: #25353a; --line: #62777b;
    --accent: #5fd4c4; --on-accent: #06211f; --danger: #ffa79c; --danger-wash: #3b1d1a;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 28rem; margin: 0 auto; padding: clamp(1rem, 20vh - 7rem, 6rem) 1rem 2rem;
  background: var(--page); color: var(--ink); font: 1rem/1.5 Plex, system-ui, sans-serif; overflow-wrap: anywhere;
}
header { display: flex; gap: .5rem; align-items: center; justify-content: center; margin-bottom: 1.5rem; font-size: 1.25rem; font-weight: 600; }
header::before { width: 2rem; height: 2rem; background: url(/icon.svg); content: ''; }
main { padding: clamp(1.25rem, 6vw, 2rem); border: 1px solid var(--edge); border-radius: .75rem; background: var(--card); }
h1 { margin: 0; font-size: 1.5rem; font-weight: 600; letter-spacing: -.015em; line-height: 1.25; }
p { margin: .5rem 0 0; color: var(--quiet); text-wrap: pretty; }
ul { margin: .5rem 0 0; padding-left: 1.25rem; color: var(--quiet); }
strong { color: var(--ink); font-weight: 600; }
label { display: block; margin-top: 1.1rem; font-size: .925rem; font-weight: 600; }
.hint { margin: 0; font-size: .85rem; }
input, button, .button { width: 100%; min-height: 2.75rem; padding: .5rem .75rem; border-radius: .45rem; font: inherit; }
input { margin-top: .35rem; border: 1px solid var(--line); background: transparent; color: inherit; }
input[readonly] { border-color: var(--edge); background: var(--page); }
button, .button { margin-top: 1.5rem; border: 1px solid transparent; background: var(--accent); color: var(--on-accent); font-weight: 600; cursor: pointer; }
.button { display: grid; place-items: center; margin-block: 1rem 1.5rem; text-decoration: none; }
button:hover, .button:hover { filter: brightness(1.1); }
button + button { margin-top: .6rem; border-color: var(--line); background: transparent; color: inherit; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
input:focus-visible { outline-offset: -1px; }
[role=alert] { margin: 1rem 0; padding: .6rem .8rem; border-radius: .45rem; background: var(--danger-wash); color: var(--danger); }
pre, .code { font-family: ui-monospace, monospace; color: var(--ink); }
pre, p.code { margin: 1rem 0 0; padding: .75rem; border-radius: .45rem; background: var(--page); }
pre { font-size: .85rem; white-space: pre-wrap; user-select: all; }
.code { font-size: 1.6rem; letter-spacing: .12em; text-align: center; text-transform: uppercase; }
`;
