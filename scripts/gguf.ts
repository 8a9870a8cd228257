// Rewrites a Llama-style model with a byte-pair tokenizer from safetensors as GGUF, which llama.cpp reads. The usual
// converter needs PyTorch, which takes longer to install than the whole test takes to run.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const ALIGNMENT = 32;
const VALUE = { u32: 4, i32: 5, f32: 6, text: 8, list: 9 };
const TENSOR = { f32: 0, bf16: 30 };
const TOKEN = { normal: 1, control: 3 };
const NAMES: Record<string, string> = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  q_proj: 'attn_q',
  k_proj: 'attn_k',
  v_proj: 'attn_v',
  o_proj: 'attn_output',
  gate_proj: 'ffn_gate',
  up_proj: 'ffn_up',
  down_proj: 'ffn_down',
};

type Stored = { shape: number[]; data_offsets: [number, number] };

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
const whole = (value: number): Buffer[] => [u32(VALUE.u32), u32(value)];
const real = (value: number): Buffer[] => [u32(VALUE.f32), Buffer.from(Float32Array.of(value).buffer)];
const words = (value: string): Buffer[] => [u32(VALUE.text), text(value)];
const list = (type: number, items: Buffer[]): Buffer[] => [u32(VALUE.list), u32(type), u64(items.length), ...items];

/** Transformers keeps the two halves of each head's rotary pairs apart, and llama.cpp wants them side by side. */
function interleaved(bytes: Buffer, rows: number, headRows: number): Buffer {
  const width = bytes.length / rows;
  return Buffer.concat(
    Array.from({ length: rows }, (_, row) => {
      const within = row % headRows;
      const from = row - within + (within % 2) * (headRows / 2) + (within >> 1);
      return bytes.subarray(from * width, (from + 1) * width);
    }),
  );
}

/** A bfloat16 is the upper half of a float32. */
function widened(bytes: Buffer): Buffer {
  return Buffer.from(
    Uint32Array.from({ length: bytes.length / 2 }, (_, at) => bytes.readUInt16LE(2 * at) << 16).buffer,
  );
}

function metadataOf(folder: string, config: Record<string, number>): Record<string, Buffer[]> {
  const { model, added_tokens: added } = JSON.parse(readFileSync(join(folder, 'tokenizer.json'), 'utf8'));
  const tokens = Object.keys(model.vocab).sort((one, other) => model.vocab[one] - model.vocab[other]);
  const special = new Set(added.map(({ id }: { id: number }) => id));
  const kinds = tokens.map((_, id) => u32(special.has(id) ? TOKEN.control : TOKEN.normal));
  const setting = (name: string): number => config[name] as number;
  return {
    'general.architecture': words('llama'),
    'llama.block_count': whole(setting('num_hidden_layers')),
    'llama.context_length': whole(setting('max_position_embeddings')),
    'llama.embedding_length': whole(setting('hidden_size')),
    'llama.feed_forward_length': whole(setting('intermediate_size')),
    'llama.attention.head_count': whole(setting('num_attention_heads')),
    'llama.attention.head_count_kv': whole(setting('num_key_value_heads')),
    'llama.attention.layer_norm_rms_epsilon': real(setting('rms_norm_eps')),
    'llama.rope.freq_base': real(setting('rope_theta')),
    'tokenizer.ggml.model': words('gpt2'),
    'tokenizer.ggml.pre': words('smollm'),
    'tokenizer.ggml.tokens': list(VALUE.text, tokens.map(text)),
    'tokenizer.ggml.token_type': list(VALUE.i32, kinds),
    'tokenizer.ggml.merges': list(VALUE.text, model.merges.map(text)),
    'tokenizer.ggml.bos_token_id': whole(setting('bos_token_id')),
    'tokenizer.ggml.eos_token_id': whole(setting('eos_token_id')),
  };
}

/** `folder` has config.json, tokenizer.json and model.safetensors, in bfloat16. */
export function writeGguf(folder: string, path: string): void {
  const config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
  const file = readFileSync(join(folder, 'model.safetensors'));
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...stored }: Record<string, Stored> = JSON.parse(file.toString('utf8', 8, start));

  let offset = 0;
  const tensors = Object.entries(stored).map(
    ([
      key,
      {
        shape,
        data_offsets: [from, to],
      },
    ]) => {
      const [layer] = /\d+/.exec(key) ?? [];
      const kind = NAMES[key.split('.').at(-2) as string] as string;
      const bytes = file.subarray(start + from, start + to);
      const isVector = shape.length === 1;
      const rotated =
        /^attn_[qk]$/.test(kind) &&
        interleaved(bytes, shape[0] as number, config.hidden_size / config.num_attention_heads);
      const data = padded(isVector ? widened(bytes) : rotated || bytes);
      const name = text(`${layer ? `blk.${layer}.` : ''}${kind}.weight`);
      const type = u32(isVector ? TENSOR.f32 : TENSOR.bf16);
      const info = [name, u32(shape.length), ...shape.toReversed().map(u64), type, u64(offset)];
      offset += data.length;
      return { info, data };
    },
  );

  const metadata = Object.entries(metadataOf(folder, config));
  const head = [
    ...[Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)],
    ...metadata.flatMap(([key, value]) => [text(key), ...value]),
    ...tensors.flatMap(({ info }) => info),
  ];
  writeFileSync(path, Buffer.concat([padded(Buffer.concat(head)), ...tensors.map(({ data }) => data)]));
}
