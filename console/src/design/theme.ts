import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const field = { defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] } };
const list = { defaultProps: { ...field.defaultProps, limit: 200 } };

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 6,
  cursorType: 'pointer',
  respectReducedMotion: true,
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: '0.75rem', sm: '0.84375rem', md: '0.875rem' },
  headings: {
    fontWeight: '620',
    sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '0.9375rem' }, h3: { fontSize: '0.84375rem' } },
  },
  colors: {
    dark: [
      '#e3e6ec',
      '#c3c8d2',
      '#9ba3b2',
      '#7d8594',
      '#353b48',
      '#2b303b',
      '#22262f',
      '#181b22',
      '#101217',
      '#0b0d11',
    ],
  },
  components: {
    ActionIcon: { defaultProps: { variant: 'subtle', color: 'gray' } },
    Anchor: { defaultProps: { inherit: true } },
    Autocomplete: list,
    Button: { styles: { root: { fontWeight: 550 } } },
    Checkbox: { defaultProps: { radius: 4 } },
    CloseButton: { defaultProps: { 'aria-label': 'Close' } },
    Menu: { defaultProps: { position: 'bottom-end', shadow: 'md', withInitialFocusPlaceholder: false } },
    Modal: { styles: { title: { fontWeight: 620, overflowWrap: 'anywhere' } } },
    MultiSelect: { defaultProps: { ...list.defaultProps, searchable: true } },

    PasswordInput: field,
    SegmentedControl: {
      defaultProps: { size: 'xs', withItemsBorders: false },
      styles: { root: { background: 'var(--track)' }, label: { paddingInline: 10, color: 'var(--text)' } },
    },
    Select: { defaultProps: { ...list.defaultProps, allowDeselect: false } },
    TagsInput: { defaultProps: { ...list.defaultProps, splitChars: [] } },
    Textarea: field,
    TextInput: field,
    Tooltip: { defaultProps: { openDelay: 300, multiline: true, maw: 420, fz: 'xs' } },
  },
});

const shared = {
  '--mantine-color-text': 'var(--text)',
  '--mantine-color-dimmed': 'var(--muted)',
  '--mantine-color-placeholder': 'var(--muted-mark)',
  '--mantine-color-error': 'var(--bad)',
  '--mantine-color-anchor': 'var(--accent)',
};

export const variables: CSSVariablesResolver = () => ({ variables: {}, light: shared, dark: shared });

export type Tone = 'accent' | 'good' | 'warn' | 'bad' | 'muted';

/** Gives an element's styles a `--tone` for text and a `--wash` to tint with. */
export const toned = (tone: Tone) =>
  ({ '--tone': `var(--${tone})`, '--wash': `var(--${tone}-mark)` }) as React.CSSProperties;

/** The `styles` of an input that holds SQL or a path. */
export const monospace = {
  input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: '0.78125rem' },
};

/** The top margin that lines a button up with a labelled field. */
export const labelHeight = 21;
