version: 2
variants: {looped: [4, 2]}
