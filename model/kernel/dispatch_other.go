//go:build !amd64 && !arm64

package kernel

func bestInstructionSet() instructionSet { return plainGo }

func multiplyPanel(c Matrix, a left, b Matrix) { multiplyPanelGo(c, a, b) }

// With no vector part, the functions below are never called.
func vectorPart([]float32) int { return 0 }

const noAssembly = "kernel: no assembly for this processor"

func addScaledGroups(_, _ *float32, _ int, _ float32)    { panic(noAssembly) }
func addProductGroups(_, _, _ *float32, _ int)           { panic(noAssembly) }
func affineGroups(_, _ *float32, _ int, _, _ float32)    { panic(noAssembly) }
func dotGroups(_, _ *float32, _ int) float32             { panic(noAssembly) }
func sumGroups(_ *float32, _ int) float32                { panic(noAssembly) }
func maxGroups(_ *float32, _ int) float32                { panic(noAssembly) }
func keepWherePositiveGroups(_, _ *float32, _ int)       { panic(noAssembly) }
func expGroups(_ *float32, _ int, _, _ float32)          { panic(noAssembly) }
func overOnePlusGroups(_ *float32, _ int, _, _ float32)  { panic(noAssembly) }
func adamGroups(_, _, _, _ *float32, _ int, _ *AdamStep) { panic(noAssembly) }
