import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Compartment, EditorState, Prec, type Extension } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';
import { useEffect, useImperativeHandle, useRef, type Ref } from 'react';

const tint = (share: number) => `color-mix(in srgb, var(--accent-mark) ${share}%, transparent)`;

const looks = [
  EditorView.theme({
    '&': { height: '100%', fontSize: '0.8125rem' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--mantine-font-family-monospace)', lineHeight: '1.65' },
    '.cm-content': { padding: '10px 0' },
    '.cm-cursor': { borderColor: 'var(--text)' },
    '.cm-gutters': {
      background: 'var(--surface)',
      color: 'var(--muted)',
      border: 'none',
      paddingLeft: '8px',
    },
    '.cm-activeLine, .cm-activeLineGutter': { background: 'none' },
    '&.cm-focused .cm-activeLine': { background: tint(6) },
    '.cm-selectionBackground, .cm-selectionMatch': { background: `${tint(22)} !important` },
    '.cm-placeholder': { color: 'var(--muted)' },
    '.cm-tooltip, .cm-panels': {
      background: 'var(--surface)',
      color: 'var(--text)',
      border: '1px solid var(--line)',
    },
    '.cm-tooltip-autocomplete ul li[aria-selected]': { background: tint(22), color: 'var(--text)' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.definition(tags.propertyName)], color: 'var(--accent)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
      { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--violet)' },
      { tag: tags.comment, color: 'var(--muted)' },
    ]),
  ),
];

const language = new Compartment();

interface Props {
  label: string;
  value: string;
  /** Without it, the text cannot be changed. */
  onChange?: (value: string) => void;
  extension: Extension;
  mistake?: { line: number; message: string };
  ref?: Ref<{ view: () => EditorView | null }>;
}

export function CodeEditor({ label, value, onChange, extension, mistake, ref }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef({ value, onChange });
  useEffect(() => {
    latest.current = { value, onChange };
  });
  useImperativeHandle(ref, () => ({ view: () => view.current }), []);

  useEffect(() => {
    const made = (view.current = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.value,
      extensions: [
        // Mod-Enter is the page's, and would otherwise add a line.
        Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => true }])),
        basicSetup,
        looks,
        language.of([]),
        EditorState.readOnly.of(!latest.current.onChange),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged && update.state.doc.toString() !== latest.current.value) {
            latest.current.onChange?.(update.state.doc.toString());
          }
        }),
      ],
    }));
    return () => made.destroy();
  }, [label]);

  useEffect(() => view.current?.dispatch({ effects: language.reconfigure(extension) }), [extension, label]);

  useEffect(() => {
    const document = view.current?.state.doc;
    if (document && document.toString() !== value) {
      view.current?.dispatch({ changes: { from: 0, to: document.length, insert: value } });
    }
  }, [value]);

  const { line, message = '' } = mistake ?? {};
  useEffect(() => {
    const state = view.current?.state;
    if (!state) return;
    const places = line ? [state.doc.line(Math.min(line, state.doc.lines))] : [];
    view.current?.dispatch(
      setDiagnostics(
        state,
        places.map(({ from, to }) => ({ from, to, message, severity: 'error' })),
      ),
    );
  }, [line, message]);

  return <div ref={parent} style={{ height: '100%', overflow: 'hidden', borderRadius: 'inherit' }} />;
}
